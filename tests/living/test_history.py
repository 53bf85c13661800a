import re

import pytest
from sqlalchemy import event

from sitgraph.app.history.recording import CONFIDENCE_STEP
from tests.toy import TOPICS


def test_the_feed_gives_each_change_once_and_then_waits(service, graph):
    path = f"/graphs/{graph}/feed"
    first = service.get(path, limit=50)
    rest = service.get(path, cursor=first["next"])
    assert (first["more"], rest["more"]) == (True, False)
    assert sorted(item["node"] for item in first["items"] + rest["items"]) == sorted(
        service.predictions(graph)
    )
    assert (
        service.get(path, cursor=rest["next"])
        == service.get(path, start="now")
        == rest | {"items": []}
    )

    service.upsert(graph, {"id": "new", "text": TOPICS["benign"]})
    service.work()
    [item] = service.get(path, cursor=rest["next"])["items"]
    prediction = service.get("/nodes/new/prediction")
    assert {name: item[name] for name in item.keys() & prediction.keys()} == {
        name: prediction[name]
        for name in ("node", "label", "confidence", "source", "round", "model")
    }


def test_a_history_answers_an_appeal(service, trained):
    old_text = service.get(f"/graphs/{trained}/nodes", id="n30")["items"][0]["text"]
    [round_], first = service.rounds(trained), service.get("/nodes/n30/prediction")
    service.label(trained, n30="hate symbol")
    service.upsert(trained, {"id": "n30", "text": TOPICS["hate speech"]})
    service.work_live()

    history = service.get("/nodes/n30/history")
    assert history["texts"] == [
        {"version": 1, "text": old_text},
        {"version": 2, "text": TOPICS["hate speech"]},
    ]
    *earlier, expert, lapsed, now = served = history["served"]
    assert earlier[0]["model"] == "quick"
    assert round_["id"] in [earlier[-1]["round"], *earlier[-1]["upheld_by"]]
    assert earlier[-1]["confidence"] == pytest.approx(first["confidence"], abs=CONFIDENCE_STEP)
    assert (expert["label"], expert["source"], expert["model"]) == ("hate symbol", "expert", None)
    assert (lapsed["label"], lapsed["text_version"]) == (first["label"], 1)
    assert (now["text_version"], now["round"]) == (2, round_["id"])
    assert [each["until"] for each in served] == [each["since"] for each in served[1:]] + [None]
    assert [(each["label"], each["cause"], each["text_version"]) for each in history["labels"]] == [
        ("hate symbol", "given", 1),
        (None, "text_edited", 1),
    ]


def test_a_withdrawn_label_gives_way_to_the_model_and_stays_on_record(service, graph):
    headers = service.token("reviewer", name="night shift")
    service.label(graph, n30="hate symbol")
    path, body = f"/graphs/{graph}/labels/withdraw", {"labels": [{"node": "n30"}, {"node": "n31"}]}
    service.call("POST", path, body, headers=headers)
    assert service.get("/nodes/n30/prediction")["source"] == "model"
    assert "No label" in service.call("POST", path, body)["reason"]
    events = service.get(f"/graphs/{graph}/label-history")["items"][18:]
    assert [(each["node"], each["label"], each["cause"], each["actor"]) for each in events] == [
        ("n30", "hate symbol", "given", "admin"),
        ("n30", None, "withdrawn", "night shift"),
    ]


def test_the_feed_says_when_a_node_is_left_without_an_answer(service, graph):
    cursor = service.get(f"/graphs/{graph}/feed", start="now")["next"]
    labels = [{"node": f"n{n}"} for n in range(18) if n % 3]
    service.call("POST", f"/graphs/{graph}/labels/withdraw", {"labels": labels})
    items = service.get(f"/graphs/{graph}/feed", cursor=cursor)["items"]
    assert [item["label"] for item in items] == [None] * 84


@pytest.mark.postgres
def test_the_feed_reads_only_the_rows_of_its_page(service, postgres, database_url):
    graph, plans = service.create(size=2000, rounds=0), []
    service.work()
    postgres.run("ANALYZE", database_url)

    @event.listens_for(service.database.backend.readers, "before_cursor_execute")
    def explain(connection, _cursor, statement, parameters, *_):
        with connection.connection.cursor() as cursor:
            plans.extend(cursor.execute(f"EXPLAIN ANALYZE {statement}", parameters))

    assert len(service.get(f"/graphs/{graph}/feed", limit=1)["items"]) == 1
    assert max(map(float, re.findall(r"rows=([\d.]+) loops", str(plans)))) < 10
