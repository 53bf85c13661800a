"""The real server behind a connection that fails, and mock servers that are not it."""

import pickle
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph_client import ApiError, Client, InvalidInput, JobFailed, Unreachable, WaitTimeout
from sitgraph_client.address import is_loopback, segment
from tests.harness import TOKEN


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr("sitgraph_client.connection.sleep", (taken := []).append)
    return taken


class Breaking(httpx.HTTPTransport):
    """The server gets each request, and `breaks` of the next replies end in mid-body."""

    breaks = 0

    def handle_request(self, request):
        reply = super().handle_request(request)
        if not self.breaks:
            return reply
        self.breaks -= 1
        content = reply.read()

        def pieces():
            yield content[: len(content) // 2]
            raise httpx.ReadError("Connection reset")

        return httpx.Response(reply.status_code, content=pieces())


@pytest.fixture
def shaky(served, client):
    line, headers = Breaking(), {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=served.url, headers=headers, transport=line, timeout=60) as http:
        yield Client(http=http, retries=2), line


def mocked(*replies, retries=5):
    """The last reply repeats."""
    waiting = list(replies)
    transport = httpx.MockTransport(lambda _: waiting.pop(0) if waiting[1:] else waiting[0])
    return Client(http=httpx.Client(base_url="http://mock", transport=transport), retries=retries)


def problem(status, **headers):
    return httpx.Response(status, json={"detail": f"Cause {status}."}, headers=headers)


def test_a_write_whose_reply_is_lost_happens_once(shaky, posts):
    client, line = shaky
    line.breaks = 2
    graph = client.upload(posts, config={"rounds": 0})
    assert [each["counts"]["nodes"] for each in client.graphs()] == [90]
    line.breaks = 2
    assert graph.add({"id": "new", "text": "scum"} for _ in range(1))["added"] == 1
    line.breaks = 2
    graph.label({"n20": "benign"})
    graph.label({"n20": "benign"})
    assert len(graph.history("n20")["labels"]) == 2
    line.breaks = 1
    assert graph.erase("new")["nodes"] == 1


def test_an_export_is_whole_or_not_at_all(shaky, graph, tmp_path):
    client, line = shaky
    shaky_graph, folder = client.graph(graph.id), tmp_path / "out"
    folder.mkdir()
    (path := folder / "predictions.csv").write_text("earlier")
    path.chmod(0o600)
    line.breaks = 3
    with pytest.raises(Unreachable, match="Connection reset"):
        shaky_graph.export(path)
    assert (list(folder.iterdir()), path.read_text()) == ([path], "earlier")
    line.breaks = 2
    shaky_graph.export(path)
    graph.export(whole := tmp_path / "whole.csv")
    assert path.read_bytes() == whole.read_bytes()
    assert path.stat().st_mode & 0o777 == 0o600


def test_it_backs_off_and_heeds_retry_after(pauses):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    passing = [problem(503), problem(502), problem(504, **{"Retry-After": "soon"})]
    asked = [problem(429, **{"Retry-After": "30"}), problem(503, **{"Retry-After": soon})]
    assert mocked(*passing, *asked, httpx.Response(200, json=7)).request("POST", "/") == 7
    assert pauses == sorted(pauses)
    assert (pauses[2] <= 1, pauses[3], 60 < pauses[4] <= 100) == (True, 30, True)


@pytest.mark.parametrize(
    ("reply", "retried"),
    [
        (problem(422), 0),
        (problem(500), 0),
        (problem(503), 5),
        (problem(429, **{"Retry-After": "9999"}), 0),
    ],
)
def test_an_error_carries_the_detail(pauses, reply, retried):
    with pytest.raises(ApiError) as raised:
        mocked(reply).request("GET", "/")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.status, str(error)) == (reply.status_code, f"Cause {reply.status_code}.")
    assert (error.detail, len(pauses)) == (str(error), retried)


@pytest.mark.parametrize("status", [200, 302, 404])
def test_another_kind_of_server_is_named(status):
    with pytest.raises(ApiError, match=f"http://mock replied {status} .* Check the URL"):
        mocked(httpx.Response(status, html="<p>Hello")).request("GET", "/")


def states(*changes):
    job = {"kind": "round", "status": "running", "phase": "tuning", "progress": 0.5}
    job |= {"seconds_left": 7.2, "waiting_for": None}
    busy = {"id": "g", "busy": True, "error": None, "jobs": [job], "from_the_future": 1}
    return mocked(*(httpx.Response(200, json=busy | each) for each in ({}, *changes))).graph("g")


def test_waiting_shows_progress_and_ends_in_the_state_an_error_or_a_timeout(capsys, monkeypatch):
    done = {"busy": False, "jobs": []}
    assert states({}, {}, done).wait()["from_the_future"] == 1
    assert capsys.readouterr() == ("", "round: tuning\n")
    with pytest.raises(JobFailed, match="Out of memory"):
        states({}, done | {"error": "Out of memory."}).wait(progress=False)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with pytest.raises(WaitTimeout, match="still busy"):
        states().wait(0)
    assert "\r[##########----------]  50% round: tuning, 7 s left\r" in capsys.readouterr().err


@given(st.text(min_size=1) | st.text("./%?#2eE", min_size=1))
def test_an_id_is_one_segment_of_the_path(id):
    url = httpx.URL(f"http://mock/nodes/{segment(id)}/history")
    assert (url.path, url.raw_path.count(b"/")) == (f"/nodes/{id}/history", 3)


def test_only_this_machine_is_loopback():
    own = ["localhost", "127.0.0.1:1", "[::1]"]
    others = [
        "localhost.example.com",
        "127.0.0.1.example.com",
        "localhost@example.com",
        "192.0.2.1",
    ]
    assert [host for host in own + others if is_loopback(httpx.URL(f"http://{host}"))] == own


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [
        ("mock:8000", "t", "URL"),
        ("http://mock:port", "t", "URL"),
        (None, None, "no token"),
        (None, "t\nt", "character"),
    ],
)
def test_a_wrong_url_or_token_is_refused_at_once(url, token, cause):
    with pytest.raises(InvalidInput, match=cause):
        Client(url, token)


def test_the_environment_gives_url_and_token_and_its_proxy_is_not_for_loopback(served, monkeypatch):
    monkeypatch.setenv("SITGRAPH_URL", served.url + "/")
    monkeypatch.setenv("SITGRAPH_TOKEN", TOKEN + "\n")
    # The server speaks no TLS, so as this proxy it would fail.
    monkeypatch.setenv("http_proxy", served.url.replace("http:", "https:"))
    monkeypatch.setenv("no_proxy", "")
    with Client() as client:
        assert list(client.graphs()) == []
