import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import combinations

import pytest
from sklearn.metrics import roc_auc_score

from sitgraph.app.tables import Lane
from sitgraph_core.backbones.registry import BUILT_IN
from tests.toy import toy_upload, true_label

EDGES = {frozenset((edge["source"], edge["target"])) for edge in toy_upload()["edges"]}
NON_EDGES = [
    pair
    for pair in combinations([f"n{node}" for node in range(0, 90, 4)], 2)
    if frozenset(pair) not in EDGES
]


def pair(source, target, label=None):
    return {"source": source, "target": target} | ({"label": label} if label else {})


def ends(item):
    return frozenset((item["source"], item["target"]))


def upload(labelled_pairs=None, **config):
    return toy_upload(labelled=0, task="link", **config) | {"pairs": labelled_pairs}


def score(service, graph, pairs):
    with service.working():
        return service.call(
            "POST", f"/graphs/{graph}/links/score", {"pairs": [pair(*each) for each in pairs]}
        )


def probabilities(service, graph, pairs):
    return [item["probability"] for item in score(service, graph, pairs)["items"]]


def missing(service, graph, **params):
    with service.working():
        return service.get(f"/graphs/{graph}/links/missing", **params)["items"]


def same_topic(pairs):
    return [true_label(a) == true_label(b) for a, b in pairs]


@pytest.fixture
def graph(service):
    graph = service.call("POST", "/graphs", upload(rounds=0))["id"]
    service.work()
    return graph


def test_the_graphs_own_edges_are_enough_to_learn_from(service, graph):
    state = service.get(f"/graphs/{graph}")
    assert (state["classes"], state["busy"], state["error"]) == (
        ["unlinked", "linked"],
        False,
        None,
    )
    drawn = service.get(f"/graphs/{graph}/pairs", limit=1000)["items"]
    assert (state["counts"]["labels"], state["counts"]["drawn_pairs"]) == (0, len(drawn))
    assert sum(item["label"] == "linked" for item in drawn) == len(drawn) / 2 > 200
    assert all((ends(item) in EDGES) == (item["label"] == "linked") for item in drawn)

    before = service.row_counts()
    reply = score(service, graph, NON_EDGES)
    assert service.row_counts() == before
    assert [(item["source"], item["target"]) for item in reply["items"]] == NON_EDGES
    assert (reply["round"], {item["model"] for item in reply["items"]}) == (None, {"quick"})
    assert (
        roc_auc_score(same_topic(NON_EDGES), [item["probability"] for item in reply["items"]])
        > 0.85
    )


def test_a_score_depends_on_neither_order_nor_company(service, graph):
    [alone] = probabilities(service, graph, [("n1", "n4")])
    together = probabilities(service, graph, [("n4", "n1"), *NON_EDGES, ("n1", "n4")])
    assert together[0] == together[-1] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("backbone", BUILT_IN)
def test_each_backbone_self_trains_on_pairs_and_without_blend_scores_them_itself(service, backbone):
    config = {"backbone": backbone, "rounds": 1, "blend": False, "promote": "always"}
    body = upload(**config, threshold=-100.0, drawn_pairs=10, pool_size=60)
    graph = service.call("POST", "/graphs", body)["id"]
    service.work()
    [round_] = service.rounds(graph)
    pseudo_labels = service.get(f"/rounds/{round_['id']}/pseudo-labels", limit=1000)["items"]
    assert len(pseudo_labels) == sum(round_["pseudo_labels"].values()) > 0
    labelled = service.get(f"/graphs/{graph}/pairs")["items"]
    assert not set(map(ends, pseudo_labels)) & set(map(ends, labelled))

    # The worker rebuilds the round's model from what was stored.
    reply = score(service, graph, [(item["source"], item["target"]) for item in pseudo_labels])
    assert (reply["round"], {item["model"] for item in reply["items"]}) == (
        round_["id"],
        {backbone},
    )
    assert [item["sit_confidence"] for item in reply["items"]] == pytest.approx(
        [item["sit_confidence"] for item in pseudo_labels], abs=0.03
    )


def test_rounds_are_served_and_can_be_rolled_back(service, restless):
    graph = service.call("POST", "/graphs", upload(rounds=2, drawn_pairs=10))["id"]
    service.work()
    first, second = service.rounds(graph)
    latest = score(service, graph, NON_EDGES)
    assert (latest["round"], latest["items"][0]["model"]) == (second["id"], "sit-encoder+quick")
    assert (
        roc_auc_score(same_topic(NON_EDGES), [item["probability"] for item in latest["items"]])
        > 0.85
    )
    service.call("POST", f"/rounds/{first['id']}/promote")
    earlier = score(service, graph, NON_EDGES)
    assert earlier["round"] == first["id"]
    assert earlier["items"] != latest["items"]


def test_labelled_pairs_replace_the_drawn_ones_and_may_mean_something_else(service):
    """Here `linked` means unlike, the opposite of what the edges say."""
    taught, tested = NON_EDGES[::2], NON_EDGES[1::2]
    labels = [
        pair(*each, "unlinked" if same else "Linked")
        for each, same in zip(taught, same_topic(taught), strict=True)
    ]
    state = service.call("POST", "/graphs", upload(labels, rounds=0))
    assert (state["counts"]["labels"], state["counts"]["drawn_pairs"]) == (len(taught), 0)
    service.work()
    assert roc_auc_score(same_topic(tested), probabilities(service, state["id"], tested)) < 0.2


def test_an_experts_label_shows_at_once_replaces_a_drawn_one_and_starts_a_round(service):
    graph = service.call("POST", "/graphs", upload(rounds=1, drawn_pairs=10))["id"]
    service.work()
    edge = next(
        item for item in service.get(f"/graphs/{graph}/pairs")["items"] if item["label"] == "linked"
    )
    labels = [pair(edge["target"], edge["source"], "unlinked"), pair("n0", "n1", "linked")]
    started = service.call("POST", f"/graphs/{graph}/labels", {"labels": labels})["round"]
    assert service.get(f"/rounds/{started}")["status"] == "queued"
    counts = service.get(f"/graphs/{graph}")["counts"]
    assert (counts["labels"], counts["drawn_pairs"]) == (2, 19)
    items = score(service, graph, [(edge["source"], edge["target"]), ("n1", "n0")])["items"]
    assert [(item["probability"], item["model"]) for item in items] == [
        (0, "expert"),
        (1, "expert"),
    ]
    service.work()
    assert service.get(f"/rounds/{started}")["labels"] == 21
    assert {node["label"] for node in service.get(f"/graphs/{graph}/nodes")["items"]} == {None}


def test_missing_links_are_the_best_of_the_pairs_with_no_edge_and_no_label(service, graph):
    others = [f"n{node}" for node in range(1, 90) if frozenset(("n0", f"n{node}")) not in EDGES]
    scores = dict(
        zip(others, probabilities(service, graph, [("n0", other) for other in others]), strict=True)
    )
    best = sorted(others, key=scores.get, reverse=True)[:5]
    found = missing(service, graph, node=["n0", "n1"], limit=5)
    assert [item["source"] for item in found] == ["n0"] * 5 + ["n1"] * 5
    assert [item["target"] for item in found[:5]] == best
    assert found[0]["probability"] == pytest.approx(scores[best[0]], abs=1e-5)
    service.call("POST", f"/graphs/{graph}/labels", {"labels": [pair(best[0], "n0", "unlinked")]})
    assert {item["target"] for item in missing(service, graph, node="n0", limit=100)} == set(
        others
    ) - {best[0]}


def test_a_graph_without_edges_waits_for_labels_and_then_learns_from_text(service):
    state = service.call("POST", "/graphs", upload(rounds=1) | {"edges": []})
    service.work()
    path = f"/graphs/{state['id']}"
    assert "two classes" in state["reason"]
    assert "No model" in service.refusal(
        409, "POST", f"{path}/links/score", {"pairs": [pair("n0", "n1")]}
    )
    labels = [pair("n0", "n3", "linked"), pair("n0", "n1", "unlinked")]
    service.call("POST", f"{path}/labels", {"labels": labels})
    service.work()
    assert service.get(path)["error"] is None
    assert (
        roc_auc_score(same_topic(NON_EDGES), probabilities(service, state["id"], NON_EDGES)) > 0.7
    )


def test_a_form_gives_the_same_pairs_and_keeps_the_nodes_labels_as_metadata(service):
    files = {
        "nodes": ("nodes.csv", "id,text,label\na,one,spam\nb,two,\nc,three,"),
        "pairs": ("pairs.csv", "\ufeffSource;Target;Label\r\nb;a;Linked \r\na;c;unlinked\r\n"),
    }
    form = {"name": "x", "config": json.dumps({"task": "link"})}
    graph = service.call("POST", "/graphs", data=form, files=files)["id"]
    assert service.get(f"/graphs/{graph}/pairs")["items"] == [
        pair("a", "b", "linked") | {"drawn": False},
        pair("a", "c", "unlinked") | {"drawn": False},
    ]
    assert service.get(f"/graphs/{graph}/nodes")["items"][0]["metadata"] == {"label": "spam"}
    service.work()
    assert (service.get(f"/graphs/{graph}")["error"], len(missing(service, graph, node="b"))) == (
        None,
        1,
    )
    files["pairs"] = ("pairs.csv", "source,target,label\na,b,linked\na,d,linked")
    detail = service.refusal(422, "POST", "/graphs", data=form, files=files)
    assert "pairs.csv" in detail
    assert "no node 'd'" in detail
    for failed_export in "", "source,target,label\n":
        files["pairs"] = ("pairs.csv", failed_export)
        assert "pairs.csv" in service.refusal(422, "POST", "/graphs", data=form, files=files)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([pair("n1", "n1", "linked")], "needs two nodes"),
        ([pair("n1", "nobody", "linked")], "[0].target: the graph has no node 'nobody'"),
        ([pair("n1", "n2", "linkd")], "Did you mean 'linked'"),
        (
            [pair("n1", "n2", "linked"), pair("n2", "n1", "unlinked")],
            "[1]: these two nodes have another label",
        ),
    ],
)
def test_bad_pairs_are_refused_by_row(service, graph, labels, cause):
    assert cause in service.refusal(422, "POST", "/graphs", upload(labels))
    assert cause in service.refusal(422, "POST", f"/graphs/{graph}/labels", {"labels": labels})


def test_each_task_refuses_what_belongs_to_the_other(service, graph):
    nodes, labels = service.create(rounds=0), [pair("n1", "n2", "linked")]
    service.work()
    for path in "predictions", "predictions?format=csv", "queue", "suspect-labels", "audit":
        assert "links/score" in service.refusal(409, "GET", f"/graphs/{graph}/{path}")
    assert "links/score" in service.refusal(409, "GET", f"/nodes/n1/explanation?graph={graph}")
    assert service.get("/nodes/n1/prediction")["label"] == true_label("n1")
    assert "task `link`" in service.refusal(409, "GET", f"/graphs/{nodes}/links/missing?node=n1")
    assert "give `node`" in service.refusal(
        422, "POST", f"/graphs/{nodes}/labels", {"labels": labels}
    )
    by_node = {"labels": [{"node": "n1", "label": "linked"}]}
    assert "give `source`" in service.refusal(422, "POST", f"/graphs/{graph}/labels", by_node)
    assert "task `link`" in service.refusal(
        422, "POST", "/graphs", toy_upload() | {"pairs": labels}
    )
    assert "no direction" in service.refusal(422, "POST", "/graphs", upload(directed=True))
    change = {"config": {"task": "node"}}
    assert "config.task" in service.refusal(422, "POST", f"/graphs/{graph}/rounds", change)
    assert "'nobody'" in service.refusal(404, "GET", f"/graphs/{graph}/links/missing?node=nobody")


def test_without_a_free_worker_a_request_gives_up_and_leaves_nothing(service, graph, monkeypatch):
    monkeypatch.setattr("sitgraph.app.jobs.queries.PATIENCE", timedelta(0))
    assert "live lane" in service.refusal(503, "GET", f"/graphs/{graph}/links/missing?node=n1")


def test_waiting_queries_do_not_make_a_graph_busy_and_a_failed_one_is_not_its_error(
    service, graph, monkeypatch
):
    monkeypatch.setattr("sitgraph.workers.links.missing_links", lambda *_: 1 / 0)
    with ThreadPoolExecutor(3) as pool:
        path = f"/graphs/{graph}/links/missing?node=n1"
        replies = [pool.submit(service.client.get, path) for _ in range(3)]
        while service.row_counts()["queries"] < 3:
            assert not any(reply.done() for reply in replies)
        assert not service.get(f"/graphs/{graph}")["busy"]
        assert service.step(Lane.TRAIN) is None
        service.work_live()
    assert [reply.result().status_code for reply in replies] == [503] * 3
    assert service.get(f"/graphs/{graph}")["error"] is None


def test_linked_pairs_alone_get_random_non_edges_beside_them(service):
    labels = [pair(f"n{node}", f"n{node + 3}", "linked") for node in range(8)]
    graph = service.call("POST", "/graphs", upload(labels, rounds=0))["id"]
    drawn = service.get(f"/graphs/{graph}/pairs", drawn=True)["items"]
    assert [item["label"] for item in drawn] == ["unlinked"] * 8
    assert not set(map(ends, drawn)) & EDGES
    service.work()
    assert roc_auc_score(same_topic(NON_EDGES), probabilities(service, graph, NON_EDGES)) > 0.85


def test_a_request_can_choose_between_backbone_and_head_and_neither_holds_up_the_other(service):
    graph = service.call("POST", "/graphs", upload(rounds=1, drawn_pairs=10))["id"]
    service.work()
    pairs, path = (
        [pair(*min(sorted(edge) for edge in EDGES if len(edge) == 2)), pair(*NON_EDGES[0])],
        f"/graphs/{graph}/links/score",
    )
    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(service.call, "POST", path, {"pairs": pairs, "by_backbone": True})
        while not (running := service.claim(Lane.TRAIN)):
            assert not slow.done()
        fast = pool.submit(service.call, "POST", path, {"pairs": pairs})
        while not fast.done():
            service.work_live()
        service.runner.run(running)
    for reply, model in (slow, "sit"), (fast, "sit-encoder+quick"):
        items = reply.result()["items"]
        assert [(item["model"], item["is_edge"]) for item in items] == [
            (model, True),
            (model, False),
        ]


def test_small_graphs_stay_loaded_while_queries_take_turns(service, graph, monkeypatch):
    other = service.call("POST", "/graphs", upload(rounds=0))["id"]
    service.work()
    monkeypatch.setattr("sitgraph.workers.workbench.encode_graph", lambda *_: 1 / 0)
    assert [len(missing(service, each, node="n1")) for each in (graph, other, graph)] == [10] * 3
