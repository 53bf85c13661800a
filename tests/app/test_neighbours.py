from unittest.mock import ANY


def test_a_parent_comes_first_then_labelled_neighbours_and_no_prediction_shows(service):
    nodes = [
        {"id": "own", "text": "", "parents": {"reply": "parent"}, "groups": {"author": "a"}},
        {"id": "parent", "text": "😀" * 2001},
        {"id": "reply", "text": "", "parents": {"reply": "own"}, "groups": {"author": "a"}},
        {"id": "same author", "text": "", "groups": {"author": "a"}, "label": "spam"},
        {"id": "stranger", "text": "", "label": "benign"},
    ]
    edges = [{"source": "own", "target": "own"}, {"source": "reply", "target": "parent"}]
    upload = {"name": "g", "nodes": nodes, "edges": edges, "config": {"rounds": 0}}
    path = f"/graphs/{service.call('POST', '/graphs', upload)['id']}/neighbours"
    service.work()
    group = {"kind": "author", "way": "group"}
    assert service.get(path, node="own") == {
        "items": [
            {
                "node": "parent",
                "text": "😀" * 2000 + "…",
                "label": None,
                "ties": [{"kind": "reply", "way": "to"}],
            },
            {"node": "same author", "text": "", "label": "spam", "ties": [group]},
            {
                "node": "reply",
                "text": "",
                "label": None,
                "ties": [{"kind": "reply", "way": "from"}, group],
            },
        ],
        "more": False,
        "edges": [[2, 0]],
    }
    assert service.get(path, node="own", limit=1) == {"items": [ANY], "more": True, "edges": []}
    assert service.get(path, node="stranger")["items"] == []
    assert "no node" in service.refusal(404, "GET", f"{path}?node=none")
