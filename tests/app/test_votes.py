"""Leases, blind votes, adjudication and the reviewers' figures."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import event, update

from sitgraph.app.tables import ItemLease, Vote, now
from sitgraph_client import Client
from tests.toy import CLASSES

BENIGN, SPEECH, SYMBOL = CLASSES


class Person:
    def __init__(self, service, graph, name, role="reviewer"):
        self.service, self.path = service, f"/graphs/{graph}"
        self.headers = service.token(role, name=name)

    def post(self, route, **body):
        return self.service.call("POST", self.path + route, body, headers=self.headers)

    def get(self, route, **params):
        reply = self.service.call("GET", self.path + route, params=params, headers=self.headers)
        return reply["items"]

    def lease(self, **body):
        return [item["node"] for item in self.post("/leases", **body)["items"]]

    def vote(self, node, label=None, **body):
        return self.post("/votes", node=node, label=label, **body)["standing"]


class Team:
    def __init__(self, service, votes=1, size=30):
        self.service, self.graph = service, service.create(size=size, rounds=0)
        self.path = f"/graphs/{self.graph}"
        self.require(votes)
        self.day, self.night, self.third = (
            Person(service, self.graph, name) for name in ("day", "night", "third")
        )
        self.lead = Person(service, self.graph, "lead", "operator")

    def require(self, votes):
        self.service.call("PATCH", self.path, {"votes": votes})

    def label(self, node):
        return self.lead.get("/nodes", id=node)[0]["label"]

    def unsettled(self, standing="disputed"):
        return [item["node"] for item in self.lead.get("/adjudications", standing=standing)]


def test_an_item_goes_to_one_desk_until_it_is_given_back_or_abandoned(service):
    team = Team(service)
    service.work()
    best = [item["node"] for item in team.day.get("/queue", limit=9)]
    assert team.day.lease(count=3) == best[:3] == team.day.lease(count=3)
    assert team.night.lease(count=3) == best[3:6]
    assert team.day.lease(count=3, desk="other window") == best[6:]
    assert not {item["node"] for item in team.third.get("/queue")} & {*best}
    assert team.night.lease(count=0) == []
    assert team.third.lease(count=2, nodes=[best[5], best[0], "gone"]) == [best[5], best[3]]
    with service.database.write() as session:
        session.execute(update(ItemLease).filter_by(reviewer="day").values(expires_at=now()))
    assert team.night.lease(count=3) == best[:3]
    assert not {*team.day.lease(count=3)} & {*best[:3]}


@pytest.mark.parametrize("votes", [1, 2])
def test_reviewers_who_ask_at_once_share_an_item_only_as_far_as_votes_are_needed(service, votes):
    team = Team(service, votes)
    people = [Person(service, team.graph, f"desk {number}") for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        held = [node for own in pool.map(lambda each: each.lease(count=6), people) for node in own]
    assert sorted(held) == sorted([f"n{node}" for node in range(9, 30)] * votes)


def test_items_come_before_the_model_has_chosen_and_give_nothing_away(service):
    team = Team(service)
    early = team.day.post("/leases")
    assert (len(early["items"]), early["ordered"]) == (5, False)
    service.work()
    team.lead.post("/audit", size=6)
    audited = {item["node"] for item in team.lead.get("/audit/items")}
    team.day.lease(count=0)
    items = team.day.post("/leases", count=12)["items"]
    assert audited < {item["node"] for item in items}
    assert {key for item in items for key in item} == {
        *("node", "text", "text_version", "metadata", "created_at")
    }
    assert team.day.post("/votes", node=min(audited), label=BENIGN)["round"] is None
    assert service.get(team.path)["counts"]["audit_labels"] == 1


def test_only_agreeing_votes_make_a_label_and_an_operator_settles_the_rest(service):
    team = Team(service, votes=2)
    service.work()
    for node in "n20", "n21":
        assert team.day.vote(node, BENIGN, note="Looks harmless") == "waiting"
    assert (team.label("n20"), service.get(team.path)["busy"]) == (None, False)
    assert team.night.get("/votes", node="n20") == []
    assert team.night.lease(count=2) == ["n20", "n21"] == team.unsettled("waiting")
    assert not {"n20", "n21"} & {*team.day.lease(count=50), *team.third.lease(count=50)}

    assert team.night.vote("n21", SPEECH) == "disputed"
    assert (team.label("n21"), service.get(team.path)["busy"]) == (None, False)
    assert [vote["reviewer"] for vote in team.night.get("/votes", node="n21")] == ["night"]
    assert team.night.vote("n20", BENIGN) == "agreed"
    assert (team.label("n20"), service.get(team.path)["busy"]) == (BENIGN, True)
    event = team.lead.get("/label-history")[-1]
    assert (event["actor"], event["cause"]) == ("day, night", "voted")

    [case] = team.lead.get("/adjudications")
    assert [(vote["label"], vote["note"]) for vote in case["votes"]] == [
        (BENIGN, "Looks harmless"),
        (SPEECH, None),
    ]
    team.lead.post("/labels", labels=[{"node": "n21", "label": SPEECH}])
    team.night.post("/votes/withdraw", node="n21")
    assert (team.label("n21"), team.unsettled()) == (SPEECH, [])
    assert len(team.third.get("/votes", node="n21")) == 2
    figures = {
        each["name"]: (each["labels"], each["compared"], each["agreement"], each["overruled"])
        for each in team.lead.get("/reviewers")
    }
    assert figures == {
        "admin": (9, 0, None, 0),
        "day": (2, 2, 0.5, 1),
        "night": (2, 2, 0.5, 0),
        "lead": (1, 0, None, 0),
    }
    assert [each["name"] for each in team.day.get("/reviewers")] == ["day"]


def test_pace_is_the_median_of_stated_times_or_else_of_gaps(service):
    team = Team(service)
    for node, seconds in (20, 2), (21, 4), (22, 600):
        team.day.vote(f"n{node}", BENIGN, seconds=seconds)
        team.night.vote(f"n{node}", answer="skip")
    with service.database.write() as session:
        for node, second in (20, 0), (21, 10), (22, 5000):
            own = update(Vote).filter_by(reviewer="night", node=node)
            session.execute(
                own.values(
                    created_at=now().replace(microsecond=0, second=0, minute=0)
                    + timedelta(seconds=second)
                )
            )
    assert [each["seconds"] for each in team.lead.get("/reviewers")] == [None, 4, 10]


def test_a_skip_is_one_reviewers_and_an_escalation_is_everybodys(service):
    team = Team(service, size=11)
    team.day.vote("n9", answer="skip")
    team.day.vote("n10", answer="escalate")
    assert (team.day.lease(), team.unsettled()) == ([], ["n10"])
    assert team.night.lease() == ["n9"]
    team.night.lease(count=0)
    assert team.day.lease(skipped=True) == ["n9"]
    reply = team.night.post("/labels", labels=[{"node": "n10", "label": BENIGN}])
    assert (reply["pending"], team.label("n10")) == (1, None)
    with service.database.write() as session:
        session.execute(update(Vote).values(created_at=now() - timedelta(hours=2)))
    assert team.day.lease() == ["n9"]


def test_a_late_vote_overwrites_no_label(service):
    team = Team(service)
    team.day.vote("n20", BENIGN)
    assert team.night.vote("n20", SPEECH) == team.night.vote("n0", SPEECH) == "disputed"
    assert (team.label("n20"), team.label("n0")) == (BENIGN, BENIGN)
    assert [case["label"] for case in team.lead.get("/adjudications")] == [BENIGN, BENIGN]
    team.day.post("/votes/withdraw", node="n20")
    team.night.post("/votes/withdraw", node="n0")
    assert (team.label("n20"), team.label("n0"), team.unsettled()) == (SPEECH, BENIGN, [])


def test_a_reviewer_cannot_get_round_the_votes(service):
    team = Team(service, votes=2)
    given = [{"node": "n20", "label": BENIGN}]
    assert team.day.post("/labels", labels=given)["pending"] == 1
    assert team.day.post("/labels", labels=given)["pending"] == 1
    assert team.night.post("/labels", labels=given)["pending"] == 0
    path, body = f"{team.path}/labels/withdraw", {"labels": [{"node": "n20"}]}
    assert "operator" in service.refusal(403, "POST", path, body, headers=team.third.headers)
    team.day.post("/labels/withdraw", **body)
    assert (team.label("n20"), team.unsettled("waiting")) == (None, ["n20"])
    team.require(1)
    assert team.label("n20") == BENIGN


def test_votes_follow_edits_classes_and_erasure(service):
    team = Team(service, votes=2)
    for node, label in ("n20", SYMBOL), ("n21", SYMBOL), ("n22", BENIGN), ("n23", SPEECH):
        team.day.vote(node, label, note=f"About {node}")
    team.night.vote("n21", SPEECH)
    service.upsert(team.graph, {"id": "n20", "text": "edited"})
    late = {"node": "n20", "label": BENIGN, "text_version": 1}
    assert "edited" in service.refusal(409, "POST", f"{team.path}/votes", late)
    team.lead.post("/classes", add=["spam"], merge={SYMBOL: SPEECH}, retire=[BENIGN])
    assert (team.label("n21"), team.unsettled("waiting")) == (SPEECH, ["n23"])
    assert team.night.vote("n23", SPEECH) == "agreed"
    assert {"n20", "n22"} <= {*team.day.lease(count=50)}

    team.lead.post("/erasures", nodes=["n20", "n21", "n22", "n23"])
    log = json.dumps(service.get("/audit-log", limit=1000))
    assert (service.row_counts()["votes"], "About" in log, '"n2' in log) == (0, False, False)


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (422, {"node": "n20"}, "either a `label`"),
        (422, {"node": "n20", "answer": "skip", "label": BENIGN}, "either a `label`"),
        (422, {"node": "n20", "label": "bening"}, "Did you mean"),
        (422, {"node": "n20", "label": BENIGN, "note": "x" * 2001}, "2000"),
        (404, {"node": "none", "label": BENIGN}, "no node"),
    ],
)
def test_a_bad_vote_is_refused(service, status, body, cause):
    assert cause in service.refusal(status, "POST", f"/graphs/{service.create()}/votes", body)


@pytest.mark.sqlite
@pytest.mark.parametrize("votes", [1, 2, 3])
def test_whatever_is_voted_and_undone_a_label_has_its_votes_and_no_dissent_is_hidden(
    service, votes
):
    team, rng, said = Team(service, votes), random.Random(votes), {}
    for _ in range(70):
        person = rng.choice([team.day, team.night, team.third])
        said[person] = rng.choice([BENIGN] * 5 + [SPEECH, "escalate", "skip", "undo"])
        if said[person] == "undo":
            person.post("/votes/withdraw", node="n20")
        elif said[person] in CLASSES:
            person.vote("n20", said[person])
        else:
            person.vote("n20", answer=said[person])
        live = [answer for answer in said.values() if answer not in ("skip", "undo")]
        label, is_disputed = team.label("n20"), team.unsettled() == ["n20"]
        if label:
            assert live.count(label) >= votes
            assert is_disputed == (set(live) != {label})
        elif "escalate" in live or len(live) >= votes:
            assert is_disputed
            assert "escalate" in live or len(set(live)) > 1
        else:
            assert not is_disputed


def test_a_late_vote_that_is_undone_takes_no_label_that_was_settled_by_fewer(service):
    team = Team(service)
    team.day.vote("n20", BENIGN)
    team.require(2)
    team.night.vote("n20", BENIGN)
    team.night.post("/votes/withdraw", node="n20")
    assert team.label("n20") == BENIGN
    team.day.post("/votes/withdraw", node="n20")
    assert team.label("n20") is None


def test_agreement_tells_nothing_of_votes_that_are_still_blind(service):
    team = Team(service, votes=3)
    team.day.vote("n20", BENIGN)
    team.night.vote("n20", SPEECH)
    assert team.night.get("/reviewers")[0]["agreement"] is None
    team.third.vote("n20", SPEECH)
    assert team.night.get("/reviewers")[0]["agreement"] == 0.5


def test_an_adjudication_that_comes_too_late_overwrites_nothing(service):
    team = Team(service)
    for node in "n20", "n21":
        team.day.vote(node, answer="escalate")
    team.lead.post("/adjudications", node="n20", label=SPEECH, text_version=1)
    service.upsert(team.graph, {"id": "n21", "text": "edited"})
    team.day.vote("n21", answer="escalate")
    for node, cause in ("n20", "settled"), ("n21", "edited"):
        late = {"node": node, "label": BENIGN, "text_version": 1}
        assert cause in service.refusal(409, "POST", f"{team.path}/adjudications", late)
    assert (team.label("n20"), team.unsettled()) == (SPEECH, ["n21"])
    team.lead.post("/erasures", nodes=["n20", "n21"])
    assert '"n2' not in json.dumps(service.get("/audit-log", limit=1000))


def test_one_reviewer_confirms_no_label_where_several_must_agree(service):
    team, body = Team(service, votes=2), {"labels": [{"node": "n0", "label": BENIGN}]}
    path = f"{team.path}/suspect-labels/confirm"
    assert "operator" in service.refusal(403, "POST", path, body, headers=team.day.headers)
    team.lead.post("/suspect-labels/confirm", **body)


@pytest.mark.sqlite
def test_the_client_takes_a_node_from_its_lease_to_adjudication(service):
    graph = Client(http=service.client).graph(service.create(size=10, rounds=0))
    assert graph.require_votes(2)["votes"] == 2
    [item] = graph.lease()["items"]
    node = item["node"]
    assert graph.skip(node)["standing"] == "closed"
    assert graph.vote(node, BENIGN)["standing"] == "waiting"
    graph.withdraw_vote(node)
    assert graph.votes(node) == []
    graph.escalate(node, note="Unsure")
    assert [case["votes"][0]["note"] for case in graph.adjudications()] == ["Unsure"]
    graph.adjudicate(node, SPEECH)
    assert graph.prediction(node)["label"] == SPEECH
    assert [each["escalations"] for each in graph.reviewers()] == [1]


def test_a_batch_of_votes_takes_few_queries_and_settles_each_node_by_itself(service):
    team, nodes = Team(service, votes=2, size=300), [f"n{number}" for number in range(100, 300)]
    team.day.post("/labels", labels=[{"node": node, "label": BENIGN} for node in nodes[1:]])
    team.third.vote(nodes[1], answer="escalate")
    queries = []

    @event.listens_for(service.database.backend.writers, "before_cursor_execute")
    def count(_connection, _cursor, statement, *_):
        if not statement.startswith("INSERT INTO votes"):
            queries.append(statement)

    given = [{"node": node, "label": SPEECH if node == nodes[2] else BENIGN} for node in nodes]
    assert team.night.post("/labels", labels=given)["pending"] == 3
    assert len(queries) < 60
    assert (team.unsettled("waiting"), team.unsettled()) == (nodes[:1], nodes[1:3])
    assert [team.label(node) for node in nodes[:5]] == [None, None, None, BENIGN, BENIGN]
    team.day.post("/labels/withdraw", labels=[{"node": node} for node in nodes[4:]])
    assert [team.label(node) for node in nodes[3:6]] == [BENIGN, None, None]


def test_begun_items_are_found_behind_any_number_that_are_not_free(service, monkeypatch):
    monkeypatch.setattr("sitgraph.app.review.service._MAX_URGENT", 2)
    team, nodes = Team(service, votes=3), [f"n{number}" for number in range(20, 28)]
    for node in nodes:
        team.day.vote(node, BENIGN)
    for node in nodes[:4]:
        team.night.vote(node, BENIGN)
    team.night.vote(nodes[4], answer="skip")
    assert team.night.lease(count=2) == nodes[5:7]
