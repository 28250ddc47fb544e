import json
import threading
import time

import keyring
import pytest

from team.errors import Unreadable
from team.releases import checks, services, version
from team.roster.model import Release
from tests.support import services as at
from tests.support.services import Reply, Services, contents, project

KEY = "made-up-linear-key"
PROJECT = "3c1d77a0-52be-4e10-a3c1-70d25be4a011"
MARKER = "shipped: <package> <version>"
ON_NPM = Release("@acme/ui", "npm", "acme/ui", True, PROJECT, "linear", "log/shipped.md", MARKER)
ON_PYPI = ON_NPM._replace(package="acme_ui", registry="pypi")
GOOD = at.complete_release()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(keyring, "get_credential", lambda service, user: None)
    monkeypatch.setattr(keyring, "get_password", lambda service, user: {"linear": KEY}.get(service))
    with Services() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


def shortfalls(release=ON_NPM, *, interactive=True):
    rows = checks.run(release, "1.2.0", interactive=interactive)
    assert KEY not in str(rows)
    return " ".join(f"{name}:{row.status}" for name, row in rows.items() if row.status != "pass")


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        ({at.NPM: Reply(404)}, "npm:missing"),
        ({at.NPM: GOOD[at.NPM] | {"version": "1.2.1"}}, "npm:unknown"),
        ({at.NPM: GOOD[at.NPM] | {"dist": {"shasum": "5"}}}, "npm:missing"),
        ({at.ATTESTATIONS: {"attestations": [{"predicateType": "publish"}]}}, "npm:missing"),
        ({at.NPM: Reply(404), at.ATTESTATIONS: Reply(500)}, "npm:unknown"),
        ({at.NPM: Reply(200, b"<html>")}, "npm:unknown"),
        ({at.NPM: Reply(200, b"[" * 100_000)}, "npm:unknown"),
        ({at.NPM: Reply(200, b"{}", {"Content-Encoding": "gzip"})}, "npm:unknown"),
        ({at.NPM: GOOD[at.NPM] | {"readme": "x" * 2**20}}, "npm:unknown"),
        (
            {at.NPM: Reply(301, headers={"Location": "/moved"}), "/moved": GOOD[at.NPM]},
            "npm:unknown",
        ),
        ({at.PYPI: GOOD[at.PYPI] | {"urls": []}}, "pypi:missing"),
        (
            {at.PYPI: GOOD[at.PYPI] | {"info": GOOD[at.PYPI]["info"] | {"yanked": True}}},
            "pypi:missing",
        ),
        ({at.PROVENANCE: Reply(404)}, "pypi:missing"),
        ({at.PROVENANCE: Reply(403)}, "pypi:unknown"),
        ({at.REF: GOOD[at.TAG_OBJECT], at.COMPARE: {"status": "identical"}}, ""),
        ({at.TAG_OBJECT: GOOD[at.REF]}, "tag:unknown"),
        ({at.TAG_OBJECT: {"object": {"type": "blob", "sha": at.COMMIT}}}, "tag:missing"),
        ({at.COMPARE: {"status": "diverged"}}, "tag:missing"),
        ({at.COMPARE: {"status": "sideways"}}, "tag:unknown"),
        ({at.COMPARE: ["x" * 2**20], f"{at.COMPARE}?per_page=1&page=2": GOOD[at.COMPARE]}, ""),
        (
            {at.REF: Reply(404), at.REPO: Reply(403, headers={"x-ratelimit-remaining": 0})},
            "tag:unknown changelog:unknown linear:unknown activity:unknown",
        ),
        (
            {at.REPO: {"default_branch": "\ud800"}},
            "tag:unknown changelog:unknown linear:unknown activity:unknown",
        ),
        (
            {at.CHANGELOG: Reply(404), at.LINEAR: project(milestones=["done", "done"])},
            "changelog:missing linear:unknown",
        ),
        ({at.RELEASE: {"draft": True, "prerelease": False}}, "github:missing"),
        ({at.RELEASE: {"draft": False, "prerelease": True}}, "github:missing"),
        ({at.RELEASE: {"draft": 0, "prerelease": False}}, "github:unknown"),
        ({at.CHANGELOG: contents("## 1.2.0 - 2026-03-04")}, ""),
        ({at.CHANGELOG: contents("## 1.2.0 - 2026-02-30")}, "changelog:missing linear:missing"),
        ({at.CHANGELOG: contents("## [1x2.0] - 2026-03-04")}, "changelog:missing linear:missing"),
        ({at.ACTIVITY: {"encoding": "none", "content": ""}}, "activity:unknown"),
        ({at.ACTIVITY: {"encoding": "base64", "content": "é?"}}, "activity:unknown"),
        ({at.ACTIVITY: contents("- shipped: @acme/ui 1.2.0")}, "activity:missing"),
        ({at.ACTIVITY: contents("shipped: @acme/ui 1.2.0\n" * 2)}, "activity:unknown"),
        ({at.LINEAR: project(archived="2026-04-01T00:00:00.000Z")}, "linear:missing"),
        ({at.LINEAR: project(milestones=["next"])}, "linear:missing"),
        ({at.LINEAR: project(milestones=["done", "done"])}, "linear:unknown"),
        ({at.LINEAR: project(updated="2026-03-03T23:59:59.000Z")}, "linear:missing"),
        ({at.LINEAR: project(updated="2026-03-03T23:59:59.000Z", more=True)}, "linear:unknown"),
        ({at.LINEAR: project() | {"errors": [{"message": KEY}]}}, "linear:unknown"),
    ],
)
def test_what_each_answer_means(server, routes, expected):
    server.routes |= routes
    assert shortfalls(ON_PYPI if expected.startswith("pypi") else ON_NPM) == expected


@pytest.mark.parametrize("odd", [None, [], {}, "text"])
def test_an_odd_shape_is_never_a_pass(server, odd):
    server.routes = dict.fromkeys(GOOD, odd)
    for release in (ON_NPM, ON_PYPI):
        assert shortfalls(release).count(":unknown") == 6


@pytest.mark.parametrize(("status", "attempts"), [(408, 2), (429, 2), (503, 2), (403, 1), (404, 1)])
def test_only_a_passing_failure_is_tried_again_and_only_once(server, status, attempts):
    replies = iter([Reply(status, headers={"Retry-After": 0}), GOOD[at.NPM]])
    server.routes |= {at.NPM: lambda _: next(replies), at.RELEASE: Reply(status)}
    assert ("npm" not in shortfalls()) == (attempts == 2)
    assert len(server.asked(at.NPM)) == len(server.asked(at.RELEASE)) == attempts


def test_a_trickle_is_given_up(server, monkeypatch):
    def trickle(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while not done.is_set():
            request.wfile.write(b" ")
            time.sleep(0.02)

    done = threading.Event()
    monkeypatch.setattr(services, "ATTEMPT_SECONDS", 0.3)
    server.routes[at.NPM] = trickle
    detail = checks.run(ON_NPM, "1.2.0", interactive=False)["npm"].detail
    done.set()
    assert "did not answer within 0.3 s" in detail


def test_requests_are_under_way_together(server):
    first = (at.PYPI, at.REPO, at.REF, at.RELEASE, at.LINEAR)
    barrier = threading.Barrier(len(first), timeout=20)
    server.routes |= dict.fromkeys(first, lambda request: (barrier.wait(), GOOD[request.path])[1])
    assert shortfalls(ON_PYPI) == ""


def test_the_key_goes_to_linear_alone_and_only_at_a_terminal(server, monkeypatch):
    assert shortfalls(interactive=False) == "linear:unknown"
    assert shortfalls(ON_NPM._replace(linear_keychain_service="other")) == "linear:unknown"
    with Services() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        assert (shortfalls(), proxy.requests) == ("", [])
    (request,) = [each for each in server.requests if "Authorization" in each.headers]
    assert (request.path, request.headers["Authorization"]) == (at.LINEAR, KEY)
    assert json.loads(request.body)["variables"] == {"project": PROJECT, "version": "1.2.0"}


@pytest.mark.parametrize(
    ("address", "url"),
    [
        (services.LINEAR, "https://linear.invalid"),
        (services.NPM, "http://mirror.invalid"),
        (services.NPM, "https://me:secret@mirror.invalid"),
        (services.NPM, "http://127.0.0.1.invalid"),
        (services.NPM, "http://[broken"),
    ],
)
def test_an_unsafe_address_is_refused_before_any_request(monkeypatch, address, url):
    monkeypatch.setenv(address.variable, url)
    with pytest.raises(Unreadable, match=f"{address.variable} must be"):
        services.Service(address)


def test_versions():
    assert all(map(version.is_valid, ["0.0.0", "1.2.3-rc.1", "1.2.3-0a+001", "1.2.3+a-b"]))
    assert not any(map(version.is_valid, ["v1.2.3", "1.2", "01.2.3", "1.2.3-01", "1.2.3\n", ""]))
    assert [version.is_prerelease(each) for each in ("1.2.3-rc.1", "1.2.3+a-b")] == [True, False]
    spelled = map(version.on_pypi, ["1.2.3", "1.2.3-rc.1", "1.2.3-beta", "1.2.3-dev.4"])
    assert list(spelled) == ["1.2.3", "1.2.3rc1", "1.2.3b0", "1.2.3.dev4"]
