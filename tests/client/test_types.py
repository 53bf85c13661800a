"""The client's types and the command line's options cannot drift from the server's."""

import argparse
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import types
import typing
import zipfile
from pathlib import Path

import pytest

import sitgraph_client
from sitgraph.app.api import create_api
from sitgraph.app.commands import file_options
from sitgraph.app.settings import Settings
from sitgraph.app.uploads import schemas
from sitgraph_client import options, replies
from tests.harness import TOKEN

REPLIES = [
    each
    for name, each in vars(replies).items()
    if typing.is_typeddict(each) and not name.startswith("_")
]
PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    api = create_api(Settings(home=tmp_path_factory.mktemp("home")))
    yield api.openapi()
    api.state.database.close()


def agrees(hint, schema, components):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if typing.is_typeddict(hint):
            return hint.__name__ == name.partition("-")[0]
        return agrees(hint, components[name], components)
    if origin in (typing.Union, types.UnionType):
        choices = schema.get("anyOf", [])
        return len(choices) == len(arguments) and all(
            any(agrees(argument, choice, components) for choice in choices)
            for argument in arguments
        )
    if origin is typing.Literal:
        return set(arguments) == set(schema.get("enum", ()))
    if origin is list:
        return "items" in schema and agrees(arguments[0], schema["items"], components)
    if origin is dict:
        values = schema.get("additionalProperties", {})
        return (
            values is True
            if arguments[1] is typing.Any
            else agrees(arguments[1], values, components)
        )
    return hint in PLAIN and PLAIN[hint] == schema.get("type")


@pytest.mark.parametrize("reply", REPLIES, ids=lambda reply: reply.__name__)
def test_a_reply_has_the_fields_and_types_of_its_schema(described, reply):
    components, name = described["components"]["schemas"], reply.__name__
    fields = (components.get(name) or components[f"{name}-Output"])["properties"]
    hints = typing.get_type_hints(reply)
    assert hints.keys() == fields.keys()
    assert [name for name in hints if not agrees(hints[name], fields[name], components)] == []


def test_filters_and_changes_are_those_of_the_routes(described):
    def parameters(route):
        listed = described["paths"][f"/graphs/{{graph}}/{route}"]["get"]["parameters"]
        return {each["name"] for each in listed} - {"graph", "question", "id", "limit", "cursor"}

    def keys(typed):
        return typing.get_type_hints(typed).keys() | {"format"}

    assert keys(options.PredictionFilter) == parameters("predictions")
    assert keys(options.NodeFilter) == parameters("nodes")
    assert keys(options.CountFilter) == parameters("predictions/count") | {"format"}
    assert keys(options.PseudoLabelFilter) == parameters("pseudo-labels")
    assert keys(options.ExportFilter) == parameters("predictions") | parameters("labels")
    change = described["components"]["schemas"]["ClassChange"]["properties"]
    assert keys(options.ClassChange) == {*change, "format"}


def test_the_client_and_the_command_line_have_every_field_of_the_form():
    fields = {*schemas.FILES, *schemas.FileOptions.model_fields, *schemas.GraphOptions.model_fields}
    assert {"nodes", *typing.get_type_hints(options.UploadOptions)} == fields
    parser = argparse.ArgumentParser()
    file_options.add_for_new_graph(parser.add_argument)
    assert {"name", "pairs", *file_options.for_new_graph(parser.parse_args(["f"]))} == fields


def run_alone(folder, url, posts):
    """Only the standard library, httpx with what it needs, and the client can be imported."""
    code = f"""
import sys
ALLOWED = "sitgraph_client httpx httpcore h11 anyio idna certifi sniffio typing_extensions".split()

class Blocker:
    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] not in (*sys.stdlib_module_names, *ALLOWED):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Blocker())
sys.path += [{str(folder)!r}, {sysconfig.get_path("purelib")!r}]
from sitgraph_client import Client

graph = Client({url!r}, {TOKEN!r}).upload({str(posts)!r}, config={{"rounds": 0}})
graph.wait()
print(len(list(graph.predictions())))
"""
    result = subprocess.run([sys.executable, "-IS", "-c", code], capture_output=True, text=True)
    assert result.stdout == "90\n", result.stderr


def test_it_works_with_torch_and_the_service_blocked(served, posts):
    run_alone(Path(sitgraph_client.__file__).parents[1], served.url, posts)


def test_both_packages_have_one_version():
    folder = Path(sitgraph_client.__file__).parent
    projects = [
        tomllib.loads((each / "pyproject.toml").read_text()) for each in (folder, folder.parent)
    ]
    assert len({each["project"]["version"] for each in projects}) == 1


@pytest.mark.slow
def test_its_own_wheel_asks_for_httpx_alone(served, posts, tmp_path):
    source = shutil.copytree(Path(sitgraph_client.__file__).parent, tmp_path / "source")
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation"]
    subprocess.run([*build, "-w", tmp_path, source], capture_output=True, check=True)
    assert not (source / "build").exists()
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    [metadata] = site.glob("*.dist-info/METADATA")
    needs = [line for line in metadata.read_text().splitlines() if line.startswith("Requires-Dist")]
    assert needs == ["Requires-Dist: httpx>=0.28"]
    assert (site / "sitgraph_client/py.typed").exists()
    run_alone(site, served.url, posts)
