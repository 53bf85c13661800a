"""Tables without a column of ids."""

import random

import pytest

from tests.uploads.forms import form, nodes, refusal, upload

pytestmark = pytest.mark.sqlite


def add(service, graph, **fields):
    return service.call("POST", f"/graphs/{graph['id']}/nodes", **form(**fields))


def test_ids_are_made_only_on_request_and_a_later_file_keeps_its_own(service):
    posts = "Exported on Monday\ntext\nHello; there\n"
    assert "set that to [] to have ids made" in refusal(service, nodes="text,user\nHello,ana\n")
    graph = upload(service, nodes=posts, id="[]")
    add(service, graph, nodes="id,text\nown,Bye\n")
    stored = nodes(service, graph)
    assert [node["text"] for node in stored.values()] == ["Hello; there", "Bye"]
    assert "own" in stored


@pytest.mark.parametrize("seed", range(3))
def test_no_row_is_lost_overwritten_or_added_twice(service, seed):
    draw = random.Random(seed)
    rows = [(draw.choice(["lol", "no", "نعم"]), draw.choice(["ana", ""])) for _ in range(30)]
    first = "text,user\n" + "".join(f"{text},{user}\n" for text, user in rows)
    graph = upload(service, nodes=first, id="[]", classes="ham,spam")
    assert [node["text"] for node in nodes(service, graph).values()] == [text for text, _ in rows]

    draw.shuffle(rows)
    again = "label,user,text\n" + "".join(f"ham,{user},{text}\n" for text, user in rows)
    assert add(service, graph, nodes=again, id="[]")["added"] == 0
    assert add(service, graph, nodes="text,user\nlol,bo\n", id="[]")["added"] == 1
    assert [node["label"] for node in nodes(service, graph).values()] == ["ham"] * 30 + [None]
