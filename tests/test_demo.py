import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from sitgraph.app.demo.dataset import SHIPPED, Dataset

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL} | options
    result = subprocess.run([str(part) for part in command], check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def accuracies(output):
    found = re.findall(r"^(Quick model|Round \d) +accuracy ([\d.]+)%", output, re.MULTILINE)
    assert [stage for stage, _ in found] == ["Quick model", "Round 1", "Round 2", "Round 3"]
    return [float(figure) for _, figure in found]


def test_the_service_sees_only_the_sampled_labels():
    data = Dataset.read(SHIPPED)
    labelled = data.sample(min_per_class=5, seed=0)
    nodes = data.upload(labelled, {})["nodes"]
    assert {node["id"] for node in nodes if node["label"]} == set(labelled)
    assert (len(labelled), {key for node in nodes for key in node}) == (20, {"id", "text", "label"})


def test_a_folder_without_a_graph_is_named(tmp_path):
    command = [sys.executable, "-m", "sitgraph.app.cli", "demo", "--data", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert str(tmp_path / "nodes.csv") in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.slow
def test_the_real_models_learn_the_demo_graph():
    output = run(sys.executable, "-m", "sitgraph.app.cli", "demo")
    # Always answering the largest class would score 49.
    assert min(accuracies(output)) > 65
    assert "agrees with only" not in output


@pytest.fixture
def repository(tmp_path):
    """The working tree, committed to a repository of its own."""
    copy = tmp_path / "repository"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    )
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "-m",
        "All",
        cwd=copy,
    )
    return copy


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo_beside_a_users_own_app(
    tmp_path, repository, model_environment, source
):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, repository)
        [requirement] = tmp_path.glob("*.whl")
    home = tmp_path / "venv"
    venv.create(home)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        "--no-deps",
        requirement,
    )
    shutil.rmtree(repository)
    # Borrow the libraries. A folder added this way does not activate our editable install.
    [site] = home.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    project = tmp_path / "project"
    for package in ("app", "workers", "migrations"):
        (project / package).mkdir(parents=True)
        (project / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    where = run(
        home / "bin/python", "-c", "import sitgraph.app as a; print(a.__file__)", cwd=project
    )
    assert where.startswith(str(site))
    output = run(home / "bin/sitgraph", "demo", cwd=project, env=os.environ | model_environment)
    assert len(accuracies(output)) == 4
