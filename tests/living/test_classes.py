import pytest

from sitgraph.workers import publishing
from tests.toy import CLASSES, TOPICS, true_label

MERGE = {"merge": {"Hate Symbol": "hate speech"}, "rename": {"hate speech": "hate"}}


def change(service, graph, body, suffix=""):
    return service.call("POST", f"/graphs/{graph}/classes{suffix}", body)


def labels(service, graph, **params):
    items = service.get(f"/graphs/{graph}/nodes", **params)["items"]
    return {item["id"]: item["label"] for item in items if item["label"]}


def test_a_merge_does_what_its_preview_says_and_shows_at_once(start_service, hosts):
    service = start_service(webhook_networks="127.0.0.1")
    graph = service.create(labelled=18, rounds=1, promote="always")
    hook = {"url": "http://127.0.0.1/", "thresholds": {"hate symbol": 0.8, "benign": 0.9}}
    service.call("POST", f"/graphs/{graph}/webhooks", hook)
    change(service, graph, {"describe": {"hate speech": "Abuse", "hate symbol": "Emblems"}})
    service.work()
    before, rows = service.predictions(graph), service.row_counts()
    preview = change(service, graph, MERGE, "/preview")
    assert service.row_counts() == rows
    assert (preview["classes"], preview["descriptions"]) == (["benign", "hate"], {"hate": "Abuse"})
    assert (preview["touched"]["labels_merged"], preview["touched"]["labels_renamed"]) == (6, 6)

    assert change(service, graph, MERGE)["touched"] == preview["touched"]
    assert labels(service, graph) == {f"n{n}": "hate" if n % 3 else "benign" for n in range(18)}
    for node, row in service.predictions(graph).items():
        assert row["probabilities"]["hate"] == pytest.approx(
            1 - before[node]["probabilities"]["benign"], abs=1e-5
        )
    [hook] = service.get(f"/graphs/{graph}/webhooks")["items"]
    assert hook["thresholds"] == {"benign": 0.9, "hate": 0.8}
    events = service.get("/nodes/n2/history")["labels"]
    assert [(each["label"], each["cause"]) for each in events] == [
        ("hate symbol", "given"),
        ("hate", "class_merged"),
    ]

    service.upsert(graph, {"id": "new", "text": TOPICS["hate symbol"]})
    service.work_live()
    assert service.get("/nodes/new/prediction")["label"] == "hate"
    service.work()
    assert service.rounds(graph)[-1]["pseudo_labels"].keys() == {"benign", "hate"}


def test_a_retired_class_sends_its_nodes_to_review_and_gets_them_back(service, graph):
    change(service, graph, {"retire": ["benign"]})
    assert {row["label"] for row in service.predictions(graph).values()} == set(CLASSES[1:])
    assert service.get("/nodes/n30/explanation")["prediction"]["label"] in CLASSES[1:]
    items = service.get(f"/graphs/{graph}/queue", limit=6)["items"]
    assert [item["node"] for item in items] == [f"n{n}" for n in range(0, 18, 3)]
    service.label(graph, n0="hate speech")
    service.upsert(graph, {"id": "n3", "text": "other words"})
    service.work()

    assert change(service, graph, {"add": ["Benign"]})["touched"]["labels_restored"] == 4
    expected = {
        f"n{n}": true_label(f"n{n}").replace("b", "B", n % 3 == 0) for n in range(1, 18) if n != 3
    }
    assert labels(service, graph) == expected | {"n0": "hate speech"}
    assert [item["labels"] for item in service.get(f"/graphs/{graph}/classes")["items"]] == [
        7,
        6,
        4,
    ]


def test_a_round_that_began_with_the_old_classes_publishes_nothing(service, trained, after):
    pending = [MERGE]
    after(publishing, "write_set", lambda *_: pending and change(service, trained, pending.pop()))
    service.call("POST", f"/graphs/{trained}/rounds")
    service.work()
    assert [each["status"] for each in service.rounds(trained)] == [
        "succeeded",
        "cancelled",
        "succeeded",
    ]
    assert {len(row["probabilities"]) for row in service.predictions(trained).values()} == {2}


def test_an_audit_outlasts_a_merge_and_a_retirement(service, graph):
    service.call("POST", f"/graphs/{graph}/audit", {"size": 40, "class": "hate symbol"})
    service.label(
        graph, *(each["node"] for each in service.get(f"/graphs/{graph}/audit/items")["items"])
    )
    service.call("POST", f"/graphs/{graph}/audit/close")
    service.work()
    change(service, graph, MERGE)
    assert service.get(f"/graphs/{graph}/audit")["focus"] == "hate"
    assert service.get(f"/graphs/{graph}/error-rates")["labels"] == 40
    change(service, graph, {"retire": ["benign"], "add": ["other"]})
    rates = service.get(f"/graphs/{graph}/error-rates")
    assert (rates["labels"], rates["accuracy"]["estimate"] < 1) == (40, True)
    assert {item["label"] for item in service.get(f"/graphs/{graph}/audit/items")["items"]} == {
        "hate",
        None,
    }


def test_a_retired_class_also_comes_back_with_a_label(service, graph):
    before = labels(service, graph)
    change(service, graph, {"retire": ["benign"]})
    body = {"labels": [{"node": "n0", "label": "hate speech"}], "new_classes": ["benign"]}
    service.call("POST", f"/graphs/{graph}/labels", body)
    assert labels(service, graph) == before | {"n0": "hate speech"}


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({}, "Say what to change"),
        ({"add": ["BENIGN"]}, "two classes 'BENIGN'"),
        ({"rename": {"benign": "hate speech"}}, "use `merge`"),
        ({"retire": ["benine"]}, "Did you mean 'benign'"),
        ({"retire": CLASSES[:2]}, "fewer than two"),
        ({"retire": ["benign"], "rename": {"benign": "fine"}}, "changed twice"),
        ({"retire": ["benign"], "add": ["Benign"]}, "also goes in this request"),
        ({"merge": {"benign": "benign"}}, "a class that stays"),
        ({"rename": {"benign": "fine"}, "describe": {"benign": "x"}}, "describe: 'benign' is not"),
    ],
)
def test_a_bad_change_names_its_cause(service, body, expected):
    assert expected in service.refusal(422, "POST", f"/graphs/{service.create()}/classes", body)


def test_questions_share_the_texts_and_nothing_else(service, graph):
    path, before = f"/graphs/{graph}", service.predictions(graph)
    vectors = service.row_counts()["text_vectors"]
    for body in (
        {"name": "rude?", "classes": ["no", "yes"], "config": {"rounds": 1, "directed": True}},
        {"name": "linked", "config": {"task": "link", "rounds": 0}},
    ):
        assert service.call("POST", f"{path}/questions", body)["question"] == body["name"]
    rude = {"question": "rude?"}
    given = [{"node": f"n{n}", "label": "yes" if n % 3 == 1 else "no"} for n in range(30, 48)]
    round_ = service.call("POST", f"{path}/labels", {"labels": given}, params=rude)["round"]
    service.upsert(graph, {"id": "new", "text": TOPICS["hate speech"]})
    service.work()

    assert service.get(f"/rounds/{round_}")["question"] == "rude?"
    assert service.get("/nodes/new/prediction", **rude)["label"] == "yes"
    assert service.predictions(graph) == before | {"new": service.get("/nodes/new/prediction")}
    assert service.row_counts()["text_vectors"] == vectors + 1
    assert [each["questions"] for each in service.get("/graphs")["items"]] == [
        ["default", "rude?", "linked"]
    ]
    with service.working(service.work_live):
        pairs = {"pairs": [{"source": "new", "target": "n1"}]}
        assert service.call("POST", f"{path}/links/score?question=linked", pairs)["items"]

    service.upsert(graph, {"id": "n30", "text": "edited"})
    assert "n30" not in labels(service, graph, **rude)
    assert "whole graph" in service.refusal(422, "DELETE", path, params=rude)
    assert "only with the graph" in service.refusal(409, "DELETE", f"{path}/questions")
    service.call("DELETE", f"{path}/questions", params=rude)
    assert "It has 'default', 'linked'" in service.refusal(404, "GET", path, params=rude)
