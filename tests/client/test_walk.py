"""docs/walk.md and `sitgraph predict`, as real processes."""

import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

from sitgraph.app.demo.dataset import SHIPPED
from sitgraph.app.local_service import local_service
from tests.deployment import SITGRAPH, wait_for

ROOT = Path(__file__).parents[2]


@pytest.fixture
def scratch(tmp_path, monkeypatch, model_environment):
    """The folder for temporary files."""
    (folder := tmp_path / "scratch").mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name, value in (model_environment | {"TMPDIR": str(folder), "PATH": path}).items():
        monkeypatch.setenv(name, value)
    return folder


def homes(scratch):
    return list(scratch.glob("sitgraph-*"))


def test_the_walk_leads_from_an_export_to_flagged_posts(tmp_path, scratch):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/walk.md").read_text(), re.DOTALL)
    (home := tmp_path / "home").mkdir()
    (tmp_path / "app").symlink_to(ROOT / "app")
    with local_service(home) as service:
        server = {"SITGRAPH_URL": str(service.client.base_url), "SITGRAPH_TOKEN": service.token}
        result = subprocess.run(
            ["bash", "-euc", "".join(blocks)],
            cwd=tmp_path,
            env=os.environ | server,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stderr
        counts = service.api.graph("forum").state()["counts"]
    assert (counts["nodes"], counts["labels"]) == (364, 23)
    assert "--parent reply_to" in result.stdout
    flagged = re.findall(
        r"^p\d+ +(?:spam|harassment) +[\d.]+% +(?:model|pseudo)", result.stdout, re.M
    )
    assert len(flagged) >= 10
    assert set(pd.read_csv(tmp_path / "spam.csv")["label"]) == {"spam"}
    posts, predictions = (
        pd.read_csv(path) for path in (SHIPPED / "posts.csv", tmp_path / "predictions.csv")
    )
    assert predictions["node"].equals(posts["id"])
    assert (predictions["source"] == "expert").equals(posts["label"].notna())
    assert homes(scratch) == []


def test_predict_refuses_what_it_can_before_it_starts_a_service(run, posts, monkeypatch):
    monkeypatch.setattr("sitgraph.app.local_service.local_service", None)
    Path("link.csv").symlink_to(posts)
    Path("labels.csv").write_text("id,label\n")
    for cause, *options in (
        ("labels of two classes", "-o", "out.csv", "--label", "[]", "--classes", "a,b"),
        ("no column 'nope'", "-o", "out.csv", "--parent", "nope"),
        ("is an input", "-o", "link.csv"),
        ("is an input", "-o", "./labels.csv", "--labels", "labels.csv"),
        ("Choose one of .csv", "-o", "out.xlsx"),
        ("no folder", "-o", "absent/out.csv"),
        ("no file absent.csv", "absent.csv", "-o", "out.csv"),
        ("needs a server", "-o", "out.csv", "--config", "task=link"),
    ):
        ran = run("predict", posts, *options)
        assert (ran.status, cause in ran.err) == (1, True), ran.err
    assert sorted(path.name for path in Path().iterdir()) == ["labels.csv", "link.csv", "posts.csv"]


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)],
    ids=["ctrl-c", "kill"],
)
def test_predict_leaves_nothing_when_it_is_stopped(tmp_path, scratch, posts, send, number):
    command = [*SITGRAPH, "predict", posts, "-o", tmp_path / "out.csv"]
    # A shell starts its background jobs with SIGINT ignored, and children inherit that.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, process_group=0, preexec_fn=heeding
    ) as process:
        process.stderr.readline()
        children = psutil.Process(process.pid).children(recursive=True)
        assert (len(children), len(homes(scratch))) == (3, 1)
        send(process.pid, number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert (set(tmp_path.iterdir()), homes(scratch)) == ({posts, scratch}, [])
    wait_for(lambda: not any(child.is_running() for child in children))


def test_the_service_of_a_predict_that_is_killed_stops_too(tmp_path, scratch, posts):
    command = [*SITGRAPH, "predict", posts, "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert children
    wait_for(lambda: all(map(has_ended, children)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
