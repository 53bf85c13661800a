import csv
import io

import pytest

from tests.uploads.forms import joins, lines, nodes, upload

pytestmark = pytest.mark.sqlite

POST = {"id": "a1", "title": "Q&amp;A", "selftext": "[removed]", "subreddit": "s", "author": "ana"}
COMMENT = {"link_id": "t3_a1", "subreddit": "s", "author": "[deleted]", "created_utc": "1709287200"}
REDDIT = [
    (
        "RC_2024-03",
        lines(
            COMMENT | {"id": "a1", "body": "First", "parent_id": "t3_a1"},
            COMMENT | {"id": "b2", "body": "[deleted]", "parent_id": "t1_a1"},
            COMMENT | {"id": "c3", "body": "Late", "parent_id": "t1_zz"},
        ),
    ),
    ("RS_2024-03", lines(POST | {"created_utc": 1709287200, "url": "https://x.example/"})),
]


def test_reddit(service):
    graph = upload(service, nodes=REDDIT, labels="id,label\nb2,spam\nt3_a1,ham\n")
    stored = nodes(service, graph)
    assert {key: (node["text"], node["label"]) for key, node in stored.items()} == {
        "t1_a1": ("First", None),
        "t1_b2": ("", "spam"),
        "t1_c3": ("Late", None),
        "t3_a1": ("Q&A", "ham"),
    }
    assert {node["created_at"] for node in stored.values()} == {"2024-03-01T10:00:00Z"}
    assert joins(service, graph) == (
        {("t1_a1", "reply", "t3_a1", 1.0), ("t1_b2", "reply", "t1_a1", 1.0)},
        {
            ("thread", "t3_a1"): set(stored),
            ("author", "ana"): {"t3_a1"},
            ("url", "https://x.example/"): {"t3_a1"},
        },
        {("reply", "t1_zz"): {"t1_c3"}},
    )


def test_a_preset_gives_way_to_the_user(service):
    graph = upload(service, nodes=REDDIT, thread="[]", url="[]", author="subreddit")
    assert list(joins(service, graph)[1]) == [("author", "s")]
    graph = upload(service, nodes=REDDIT[0], preset="none")
    assert (list(nodes(service, graph)), graph["kinds"]) == (["a1", "b2", "c3"], ["link"])


def test_mastodon(service):
    def status(key, acct, **fields):
        empty = {"content": "", "spoiler_text": "", "in_reply_to_id": None, "reblog": None}
        return {"id": key, "uri": f"u/{key}", "account": {"id": "1", "acct": acct}} | empty | fields

    first = status(
        "1",
        "ana",
        content='<p>One &amp; <a href="#">#<span>Two</span></a><br>three</p><p>four</p>',
        spoiler_text="CW",
        tags=[{"name": "Two", "url": "https://x.example/tags/two"}],
    )
    mentions = [{"id": "1", "username": "ana", "acct": "ana"}]
    reply = status("2", "lee@y.example", in_reply_to_id="1", mentions=mentions)
    graph = upload(
        service, nodes=("s.jsonl", lines(first, reply, status("3", "kim", reblog=first)))
    )
    stored = nodes(service, graph)
    assert stored["1"]["text"] == stored["3"]["text"] == "CW\n\nOne & #Two\nthree\n\nfour"
    assert stored["3"]["metadata"] == {"uri": "u/3", "account.id": "1"}
    edges, groups, _ = joins(service, graph)
    assert edges == {("2", "reply", "1", 1.0), ("3", "boost", "1", 1.0)}
    assert (groups["hashtag", "two"], groups["mention", "ana"]) == ({"1", "3"}, {"2"})
    assert groups["author", "lee@y.example"] == {"2"}


def test_twarc(service):
    first, second, file = "552784600502915072", "552784600502915073", io.StringIO()
    columns = "id conversation_id referenced_tweets.retweeted.id author_id author.username text"
    csv.writer(file).writerows(
        [
            [*columns.split(), "entities.hashtags", "entities.mentions"],
            [first, first, "", "7", "ana", r"One\ntwo &amp; three", '["#News"]', '["@lee"]'],
            [second, second, first, "8", "lee", r"One\ntwo &amp; three", '["#news"]', ""],
        ]
    )
    graph = upload(service, nodes=file.getvalue())
    assert nodes(service, graph)[first]["text"] == "One\ntwo & three"
    assert (graph["report"]["files"][0]["preset"], graph["report"]["duplicate_texts"]) == (
        "twarc",
        1,
    )
    edges, groups, _ = joins(service, graph)
    assert edges == {(second, "retweet", first, 1.0)}
    assert groups["hashtag", "news"] == {first, second}
    assert (groups["mention", "lee"], groups["author", "lee"]) == ({first}, {second})
