"""PostgreSQL plans by statistics, which never yet know of the newest graph."""

import pytest
from sqlalchemy import event

from sitgraph.app.exports.listing import streamed
from sitgraph.app.storage import plain

pytestmark = pytest.mark.postgres
SIZE = 2000


def rows_discarded(plan):
    own = plan.get("Rows Removed by Join Filter", 0) * plan["Actual Loops"]
    return own + sum(map(rows_discarded, plan.get("Plans", [])))


@pytest.mark.parametrize("earlier_size", [90, SIZE])
def test_no_read_of_a_new_graph_takes_quadratic_work(
    service, postgres, database_url, monkeypatch, earlier_size
):
    # Or an export's query would go to the driver unseen.
    monkeypatch.setattr(plain, "batches", streamed)
    service.create(size=earlier_size, rounds=0)
    service.work()
    postgres.run("ANALYZE", database_url)
    graph, discarded = service.create(size=SIZE, labelled=100, rounds=0), {}

    @event.listens_for(service.database.backend.readers, "before_cursor_execute")
    def explain(connection, _cursor, statement, parameters, *_):
        with connection.connection.cursor() as cursor:
            [[[explained]]] = cursor.execute(
                f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters
            )
        discarded[statement] = rows_discarded(explained["Plan"])

    service.work()
    service.call("POST", f"/graphs/{graph}/audit")
    for path in (
        "nodes?id=n1999",
        "predictions?source=expert&limit=1000",
        "predictions?format=csv",
        "predictions?search=garden&order=least_confident",
        'predictions/count?metadata={"link":"a"}',
        "metadata",
        "suspect-labels",
        "queue",
        "feed",
        "edges?node=n5",
        "labels",
        "label-history",
        "audit/items",
        "error-rates?flagged=benign",
    ):
        assert service.client.get(f"/graphs/{graph}/{path}").is_success
    assert len(discarded) > 20
    assert [statement for statement, rows in discarded.items() if rows > 10 * SIZE] == []
