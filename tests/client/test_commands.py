"""The command line, against a server."""

import io
import json
import os
import socket
import subprocess
import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph.app.commands.output import Output, safe
from tests.deployment import SITGRAPH
from tests.harness import TOKEN
from tests.toy import CLASSES

QUICK = ("--config", "rounds=0")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_dry_run_suggests_options_and_fails_on_problems(sitgraph, run, posts):
    assert "--parent reply_to, --author user" in sitgraph.text("upload", posts, "--dry-run")
    columns = ("--text", "user,text", "--groups", "day=created_at", "--label", "[]")
    report = sitgraph.json("upload", posts, "--dry-run", *columns, "--created-at", "[]")
    assert report["files"][0]["columns"] == {
        "id": ["id"],
        "text": ["user", "text"],
        "groups.day": ["created_at"],
    }
    Path("two.csv").write_text("id,body,content\na,b,c\n")
    ran = run("upload", "two.csv", "--dry-run", "--json")
    assert json.loads(ran.out)["files"][0]["candidates"] == {"text": ["body", "content"]}
    assert (ran.status, ran.err.endswith("Name one with --text.\n")) == (1, True)
    assert sitgraph.json("graphs") == []


def test_uploading_with_a_preset_side_tables_and_standard_input(sitgraph, monkeypatch):
    Path("RS.jsonl").write_text('{"id": "a", "title": "Hi", "selftext": "", "subreddit": "s"}\n')
    Path("RC.csv").write_text("id;body;parent_id;link_id\nb;Ho;t3_a;t3_a\n")
    Path("seen.csv").write_text("who,post\nu,a\nu,b\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"id,label\na,ok\n")))
    sides = ("--engagements", "seen.csv", "--engagements-user", "who", "--labels", "-")
    classes = ("--classes", "ok,spam", "--describe", "spam=Adverts, a=b")
    created = sitgraph.json("upload", "RS.jsonl", "--preset", "reddit", "RC.csv", *sides, *classes)
    assert (created["name"], created["descriptions"]) == ("RS", {"spam": "Adverts, a=b"})
    assert (created["report"]["edges"], created["counts"]["labels"]) == ({"reply": 1}, 1)
    assert created["report"]["groups"]["engagement"]["members"] == 2
    assert created["id"] in sitgraph.text("graphs")


def test_large_files_are_reported_once_they_have_loaded(sitgraph, run):
    def write(numbers):
        Path("big.csv").write_text("id,text\n" + "".join(f"{n},{'the ' * 200}\n" for n in numbers))

    write(range(150))
    assert ["nodes", "150"] in map(
        str.split, sitgraph.text("upload", "big.csv", "--wait").splitlines()
    )
    assert "no predictions yet" in run("flagged", "big", "x").err + run("predictions", "big").err
    write(range(140, 300))
    assert sitgraph.text("add", "big", "big.csv", "--wait").startswith("The files are loading.")
    assert sitgraph.json("status", "big")["counts"]["nodes"] == 300


def test_labelling_as_a_reviewer(sitgraph, served, graph, monkeypatch):
    graph.add([{"id": "-a=b", "text": "vile"}])
    monkeypatch.setenv("SITGRAPH_TOKEN", served.token("reviewer")["Authorization"].split()[1])
    node = sitgraph.json("queue", "posts", "--limit", 1)["items"][0]["node"]
    assert len(sitgraph.text("queue", "posts", "--order", "random", "--limit", 3).splitlines()) == 4
    assert "Stored 2 labels" in sitgraph.text(
        "label", "posts", "--", f"{node}=benign", "-a=b=benign"
    )
    sitgraph.text("withdraw", "posts", node)
    Path("l.csv").write_text("\ufeffPost;Verdict\r\nn30;Benign \r\nn31;\r\nn32;NA\r\n")
    sitgraph.json("label", "posts", "--file", "l.csv", "--labels-label", "verdict", "--wait")
    labels = {each["node"]: each["label"] for each in sitgraph.json("labels", "posts")[9:]}
    assert labels == {"-a=b": "benign", "n30": "benign"}
    assert "withdrawn" in sitgraph.text("labels", "posts", "--history")
    assert "two values" in sitgraph.refusal("score", "posts", "a", "--feature=a=1", "--feature=a=2")
    assert "another label" in sitgraph.refusal("label", "posts", "n1=benign", "n1=hate speech")
    assert "operator" in sitgraph.refusal("erase", "posts", "--nodes", "n1", "--yes")


def test_reading_predictions(sitgraph, run, graph):
    assert (
        sitgraph.json("flagged", "posts", *CLASSES[1:], "--limit", 5)
        == graph.flagged(*CLASSES[1:])[:5]
    )
    assert len(sitgraph.json("predictions", graph.id)) == 90
    ran = run("predictions", "posts")
    assert (len(ran.out.splitlines()), "the first 50" in ran.err) == (51, True)
    assert len(sitgraph.json("predictions", "posts", "n0", "n20", "--source", "expert")) == 1
    assert len(sitgraph.json("predictions", "posts", "--source", "unlabelled")) == 81
    assert sitgraph.json("explain", "posts", "n20") == graph.explain("n20")
    assert "Labels that add most" in sitgraph.text("explain", "posts", "n20")
    score = sitgraph.json("score", "posts", "vile", "--neighbours", "n1", "--group", "author=u1")
    assert score == graph.score("vile", neighbours=["n1"], groups={"author": "u1"})
    assert "text alone" in sitgraph.text("score", "posts", "vile")
    assert len(sitgraph.text("export", "posts", "labels", "-o", "-").splitlines()) == 10
    sitgraph.text("export", "posts", "-o", "p.parquet", "--with-text", "--source", "model")
    assert pd.read_parquet("p.parquet")["text"].size == 81
    assert sitgraph.json("export", "posts", "-o", "g.graphml") == {"output": "g.graphml"}
    assert sitgraph.json("upload", "g.graphml", "--dry-run")["nodes"] == 90
    assert ".csv" in sitgraph.refusal("export", "posts", "-o", "p.xlsx")


def test_predictions_are_searched_and_filtered_by_metadata(sitgraph, graph):
    graph.add(pd.DataFrame({"id": ["n0", "n20"], "text": ["Cheap", "Dear"], "forum": "a=b"}))
    assert sitgraph.json("predictions", "posts", "--metadata", "forum=a") == []
    sought = "--metadata", "forum=A=B", "--search", "dEAR"
    assert [each["node"] for each in sitgraph.json("predictions", "posts", *sought)] == ["n20"]
    assert sitgraph.text("export", "posts", "-o", "-", *sought).count("\n") == 2


def test_an_edit_shows_in_the_feed_and_the_history_as_plain_text(sitgraph, graph):
    text = "[bold]a[/b] :smile: \x1b]0;title\x07 \x9b31m\nend"
    cursor = sitgraph.json("feed", "posts", "--now")["next"]
    Path("new.jsonl").write_text(json.dumps({"id": "n0", "text": text}))
    assert sitgraph.json("add", "posts", "new.jsonl", "--dry-run")["nodes"] == 1
    assert "edited 1" in sitgraph.text("add", "posts", "new.jsonl", "--wait")
    assert "n0" in {
        item["node"] for item in sitgraph.json("feed", "posts", "--cursor", cursor)["items"]
    }
    assert "Go on with --cursor" in sitgraph.text("feed", "posts")
    assert sitgraph.json("history", "posts", "n0")["texts"][-1]["text"] == text
    shown = r"[bold]a[/b] :smile: \x1b]0;title\x07 \x9b31m end"
    assert shown in sitgraph.text("predictions", "posts", "n0")
    history = sitgraph.text("history", "posts", "n0")
    assert (shown in history, "text_edited" in history) == (True, True)


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_no_control_character_is_printed(text):
    assert not {"Cc", "Zl", "Zp"} & set(map(unicodedata.category, safe(text)))


def test_classes_questions_and_rounds(sitgraph, graph):
    merge = ("classes", "posts", "--merge", "hate symbol=hate speech", "--rename", "benign=ok")
    assert sitgraph.json(*merge, "--preview")["touched"]["labels_merged"] == 3
    assert "labels merged 3" in sitgraph.refusal(*merge)
    assert [each["name"] for each in sitgraph.json("classes", "posts")] == CLASSES
    assert "The classes are ok, hate speech." in sitgraph.text(*merge, "--yes")
    sitgraph.text("classes", "posts", "--add", "scam", "--describe", "scam=Fraud")
    assert "Fraud" in sitgraph.text("classes", "posts")

    assert "yes, no" in sitgraph.text(
        "questions", "posts", "--add", "false", "--classes", "yes,no", *QUICK
    )
    sitgraph.text("label", "posts", "--question", "false", "n0=yes", "n1=no")
    assert sitgraph.json("wait", "posts", "--question", "false")["counts"]["labels"] == 2
    assert "whole graph" in sitgraph.refusal("delete", "posts", "--question", "false", "--yes")
    assert len(sitgraph.json("questions", "posts", "--delete", "false", "--yes")) == 1

    started = sitgraph.json("rounds", "posts", "--start", "--config", "seed=3", "--wait")
    assert (started["status"], started["config"]["seed"]) == ("succeeded", 3)
    assert f"round {started['id']}, pinned" in sitgraph.text("rounds", "posts", "--promote", 1)
    assert not sitgraph.json("rounds", "posts", "--release")["pinned"]
    assert "still busy" in sitgraph.refusal("rounds", "posts", "--start", "--timeout", 0)
    assert "cancelled" in sitgraph.text("rounds", "posts", "--cancel", 2)
    assert len(sitgraph.json("rounds", "posts")) == 2


def test_what_destroys_data_asks_first(sitgraph, graph, monkeypatch):
    graph.add_question("false")
    before = graph.wait(60, progress=False)
    for command, *options in (
        ["delete", "--all"],
        ["delete", "--nodes", "n10"],
        ["erase", "--people", "u11"],
        ["retention", 1],
        ["classes", "--retire", "benign"],
        ["questions", "--delete", "false"],
    ):
        monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
        assert "add --yes" in sitgraph.refusal(command, "posts", *options)
        monkeypatch.setattr(sys, "stdin", Terminal("\n"))
        assert "Nothing was changed" in sitgraph.refusal(command, "posts", *options)
    assert graph.state() == before

    monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
    assert sitgraph.json("erase", "posts", "--people", "u11")["nodes"] == 3
    edge = next(graph.edges())
    assert (
        sitgraph.json("delete", "posts", "--edge", edge["source"], edge["target"], "-y")["edges"]
        == 1
    )
    assert "Deleted 1 node" in sitgraph.text("delete", "posts", "--nodes", "n10", "--yes")
    assert sitgraph.json("retention", "posts", 9000, "--yes") == {"retention_days": 9000}
    assert sitgraph.text("retention", "posts", "off") == "Posts are kept.\n"
    for command, *options in (["delete"], ["erase", "--people", "u1", "--before", "2027-01-01"]):
        assert "Say what to" in sitgraph.refusal(command, "posts", *options, "--yes")
    assert "none of these" in sitgraph.refusal("erase", "posts", "--nodes", "n1,n2", "--yes")
    sitgraph.text("delete", "posts", "--all", "--yes")
    assert sitgraph.refusal("status", "posts") == "No graph has the id or name 'posts'."


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--text", ""], "--text: must not be empty"),
        (["--token", ""], "--token: must not be empty"),
        (["--labels", "a.csv", "--labels", "b.csv"], "only once"),
        (["--edges", "~$edges.csv"], "~$edges.csv"),
    ],
)
def test_nothing_that_was_given_is_passed_over(sitgraph, run, posts, options, expected):
    ran = run("upload", posts, *options)
    assert ran.status
    assert expected in ran.err


def test_edges_may_be_in_several_files(sitgraph, posts, tmp_path):
    for number in (1, 2):
        (tmp_path / f"{number}.csv").write_text(f"source,target\nn0,n{number}\n")
    report = sitgraph.json("upload", posts, "--dry-run", "--edges", "1.csv", "--edges", "2.csv")
    assert report["edges"] == {"link": 2}


def test_the_admin_token_is_only_for_this_machine(sitgraph, monkeypatch, tmp_path):
    monkeypatch.delenv("SITGRAPH_TOKEN")
    monkeypatch.setenv("SITGRAPH_HOME", str(tmp_path))
    assert f"no token in {tmp_path}" in sitgraph.refusal("graphs")
    (tmp_path / "admin-token").write_text(TOKEN + "\n")
    assert sitgraph.json("graphs") == []
    monkeypatch.setenv("SITGRAPH_ADMIN_TOKEN", TOKEN)
    with monkeypatch.context() as patch:
        patch.setattr("httpx.Client.send", lambda *_, **__: pytest.fail("It sent a request."))
        assert "needs a token" in sitgraph.refusal("graphs", "--server", "https://sitgraph.invalid")


def test_odd_arguments_are_refused(sitgraph, graph):
    assert "min_confidence" in sitgraph.refusal(
        "flagged", "posts", "benign", "--min-confidence=nan"
    )
    assert "cannot be sent" in sitgraph.refusal("predictions", "posts", os.fsdecode(b"\xff"))


def test_a_narrow_terminal_loses_nothing_to_a_long_id(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    Output(as_json=False).table(("node", "label"), [("7" * 100, "spam")])
    out = capsys.readouterr().out
    assert (out.count("7"), "spam" in out, max(map(len, out.splitlines())) <= 40) == (
        100,
        True,
        True,
    )


def test_a_missing_server_or_file_is_one_line(sitgraph, monkeypatch):
    assert "absent.csv" in sitgraph.refusal("upload", "absent.csv")
    monkeypatch.setattr("sitgraph_client.connection.sleep", lambda _: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert sitgraph.refusal("graphs", "--server", url).startswith(f"No reply from {url}")


@pytest.mark.parametrize(
    "command", [["predictions"], ["export", "-o", "-"], ["feed", "--follow", "--json"]]
)
def test_a_closed_pipe_is_quiet(sitgraph, graph, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = subprocess.run(
            [*SITGRAPH, *command, "posts"], stdout=pipe, stderr=subprocess.PIPE, timeout=60
        )
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_tilde_is_the_home_folder_or_part_of_a_name(run, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SITGRAPH_DATABASE_URL", raising=False)
    assert f"{tmp_path}/graph/nodes.csv" in run("demo", "--data=~/graph").err
    assert "There is no file ~$old" in run("restore", "~$old", "--home=~/data").err


def test_help_imports_no_library():
    command = [sys.executable, "-X", "importtime", *SITGRAPH[1:], "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "sitgraph.app.commands.predict" in imported
    assert not imported & {"httpx", "numpy", "pydantic", "rich", "sqlalchemy"}
