import pytest
import yaml

from tests.support import services as at
from tests.support.sandbox import practice_seat


@pytest.fixture
def server(box):
    team = {"format": 1, "project": "beacon", "coordinator": "a", "operator": "a"}
    team |= {"workspace": {"mode": "shared"}, "seats": [practice_seat("a")]}
    releases = [{"package": "@acme/ui", "github": "acme/ui", "trusted_publishing": True}]
    box.write(yaml.safe_dump(team | {"releases": releases}))
    with at.Services() as running:
        box.env |= running.env
        yield running


def test_a_complete_release_then_a_missing_tag(box, server):
    assert box.team("release", "check", "@acme/ui@1.2.0", terminal=False).session == (
        "check      status  detail\n"
        "npm        pass    @acme/ui@1.2.0 is published, with provenance\n"
        "tag        pass    v1.2.0 is on release/next\n"
        "github     pass    the release v1.2.0 is published\n"
        "changelog  pass    CHANGELOG.md dates 1.2.0 2026-03-04\n"
        "exit 0\n"
    )
    del server.routes[at.REF]
    result = box.team("release", "check", "@acme/ui@1.2.0", "--json")
    document = result.json
    assert (result.code, document["schema"]["name"]) == (1, "team.release")
    assert (document["package"], document["version"]) == ("@acme/ui", "1.2.0")
    detail = "GitHub does not have the tag v1.2.0"
    assert document["checks"]["tag"] == {"status": "missing", "detail": detail}


def test_a_service_that_hangs_up_is_unknown(box, server):
    def hang_up(request):
        raise ConnectionError

    server.routes = dict.fromkeys(server.routes, hang_up)
    result = box.team("release", "check", "@acme/ui@1.2.0", "--json")
    assert (result.code, {row["status"] for row in result.json["checks"].values()}) == (
        2,
        {"unknown"},
    )


@pytest.mark.parametrize("words", [[], ["@acme/ui"], ["@acme/ui@v1.2.0"], ["other@1.2.0"]])
def test_a_bad_invocation_asks_nothing(box, server, words):
    result = box.team("release", "check", *words, "--json")
    assert (result.code, result.json["error"]["code"], server.requests) == (64, "usage", [])


def test_a_bad_file(box, server):
    box.write("format: 2\n")
    result = box.team("release", "check", "@acme/ui@1.2.0", "--json")
    assert (result.code, result.json["error"]["code"]) == (64, "configuration")
