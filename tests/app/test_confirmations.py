"""Keeping a suspect label."""


def test_a_confirmed_label_stays_off_the_list_until_it_is_given_anew(service):
    graph = service.create(labelled=45, rounds=0)
    service.label(graph, n3="hate symbol")
    service.work()
    path = f"/graphs/{graph}/suspect-labels"

    def suspects():
        return [suspect["node"] for suspect in service.get(path)["items"]]

    before, labels = suspects(), service.get(f"/graphs/{graph}/labels")
    body = {"labels": [{"node": "n3", "label": "Hate Symbol"}]}
    service.call("POST", f"{path}/confirm", body, headers=service.token("reviewer"))
    assert ["n3", *suspects()] == before
    assert not service.get(f"/graphs/{graph}")["busy"]
    assert service.get(f"/graphs/{graph}/labels") == labels
    event = service.get("/nodes/n3/history")["labels"][-1]
    assert (event["cause"], event["actor"]) == ("confirmed", "some reviewer")

    service.label(graph, "n50")
    service.work()
    assert "n3" not in suspects()
    service.label(graph, n3="hate speech")
    service.work()
    assert "n3" in suspects()


def test_only_the_label_that_stands_can_be_confirmed(service):
    path = f"/graphs/{service.create(rounds=0)}/suspect-labels/confirm"
    for node, status in ("n1", 409), ("n30", 409), ("unknown", 422):
        labels = [{"node": "n0", "label": "benign"}, {"node": node, "label": "benign"}]
        assert "labels[1]" in service.refusal(status, "POST", path, {"labels": labels})
