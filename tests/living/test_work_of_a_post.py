"""SQLite counts the steps of its statements, which shows any that goes through the whole graph."""

from collections import Counter

import pytest
from sqlalchemy import event

from tests.toy import toy_upload

pytestmark = pytest.mark.sqlite


def steps_by_statement(service, size):
    upload = toy_upload(size=size, labelled=18, rounds=0)
    for node in upload["nodes"]:
        node |= {"groups": {"author": "prolific"}, "parents": {"reply": "n0"}}
    graph = service.call("POST", "/graphs", upload)["id"]
    service.work()
    steps = Counter()

    @event.listens_for(service.database.backend.readers, "before_cursor_execute")
    def count(connection, _cursor, statement, *_):
        connection.connection.set_progress_handler(lambda: steps.update([statement]), 1)

    post = {"id": "new", "text": "a", "groups": {"author": "prolific"}, "parents": {"reply": "n0"}}
    for text in ("garden", "vermin"):
        service.upsert(graph, post | {"text": text}, edges=[{"source": "n5", "target": "new"}])
        service.work_live()
    cursor = service.get(f"/graphs/{graph}/feed", start="now")["next"]
    service.get(f"/graphs/{graph}/feed", cursor=cursor - 1)
    service.get(f"/graphs/{graph}/edges", node="new")
    assert service.get("/nodes/new/history")["served"]
    service.call("POST", f"/graphs/{graph}/deletions", {"nodes": ["new"]})
    return steps


def test_it_does_not_grow_with_the_graph(start_service, tmp_path):
    small, large = (
        steps_by_statement(start_service(home=tmp_path / str(size)), size) for size in (250, 1000)
    )
    assert len(large) > 30
    grown = [each for each, steps in large.items() if steps > small[each] + 500]
    assert not grown, "\n\n".join(grown)
