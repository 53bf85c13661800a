from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sitgraph.app import housekeeping
from sitgraph.app.tables import now
from tests.toy import toy_upload

KEY = {"Idempotency-Key": "3f0c"}


def test_a_repeat_gets_the_first_reply_and_changes_nothing(service):
    graph = service.create()
    for number, (method, path, body) in enumerate(
        [
            ("POST", "/graphs", toy_upload()),
            ("POST", f"/graphs/{graph}/labels", {"labels": [{"node": "n20", "label": "benign"}]}),
            ("POST", f"/graphs/{graph}/rounds", None),
            ("DELETE", f"/graphs/{graph}", None),
        ]
    ):
        options = {"json": body, "headers": {"Idempotency-Key": str(number)}}
        first, rows = service.client.request(method, path, **options), service.row_counts()
        again = service.client.request(method, path, **options)
        assert first.is_success
        assert (again.status_code, again.content) == (first.status_code, first.content)
        assert again.headers["idempotency-replayed"] == "true"
        assert service.row_counts() == rows


def test_a_form_is_the_same_request_whatever_its_boundary(service):
    form = {"data": {"name": "g"}, "files": {"nodes": ("n.csv", "id,text\na,b\n")}, "headers": KEY}
    assert service.call("POST", "/graphs", **form) == service.call("POST", "/graphs", **form)


def test_repeats_that_arrive_together_make_one_graph(service):
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(
            lambda _: service.call("POST", "/graphs", toy_upload(), headers=KEY), range(6)
        )
        assert len({reply["id"] for reply in replies}) == 1
    assert service.row_counts()["graphs"] == 1


def test_a_key_belongs_to_one_request_of_one_token(service):
    first = service.call("POST", "/graphs", toy_upload(), headers=KEY)
    assert "another request" in service.refusal(
        422, "POST", "/graphs", toy_upload(seed=1), headers=KEY
    )
    other = service.call("POST", "/graphs", toy_upload(), headers=KEY | service.token("operator"))
    assert other["id"] != first["id"]
    too_long = {"Idempotency-Key": "k" * 256}
    assert "255" in service.refusal(422, "POST", "/graphs", toy_upload(), headers=too_long)


def test_a_refusal_does_not_use_up_its_key(service):
    service.refusal(422, "POST", "/graphs", {"name": "g"}, headers=KEY)
    assert service.call("POST", "/graphs", toy_upload(), headers=KEY)["id"]


def test_a_day_later_keys_and_spent_jobs_are_gone_and_all_else_stays(service, monkeypatch):
    graph = service.call("POST", "/graphs", toy_upload(rounds=1), headers=KEY)["id"]
    service.work()
    before = service.row_counts()
    housekeeping.tidy(service.database)
    assert service.row_counts() == before
    monkeypatch.setattr(housekeeping, "now", lambda: now() + timedelta(hours=25))
    housekeeping.tidy(service.database)
    assert service.row_counts() == before | {"receipts": 0, "jobs": 2}
    assert len(service.predictions(graph)) == 90
