import sys

import pytest

from team.errors import UsageError
from tests.commands.test_mcp import Client
from tests.support.mail import kill_watch
from tests.support.repos import WORKSPACE
from tests.support.tasks import Board

TRUST = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees/beacon"]


@pytest.fixture
def repo(box, monkeypatch):
    return Board(box, monkeypatch)


def test_from_a_list_of_tasks_to_the_base(repo, box):
    (brief := box.base / "brief.md").write_bytes("\ufeffCafé\r\nfirst\r\n".encode())
    repo.branch("parser", {"README.md": "new\n"})
    repo.branch("lexer", {"README.md": "\x1b[2Jnewer\n"})
    assert box.team("task", "add", "Bump the parser", "--branch", "parser").session == (
        "bump-the-parser\nexit 0\n"
    )
    box.team("task", "add", "Lex", "--branch", "lexer", "--name", "lexer")
    box.team("task", "add", "Docs", "--after", "bump-the-parser", "--seat", "bob", "--file", brief)
    assert box.team("task", "list").session == (
        "TASK             STATE    SEAT  TITLE\n"
        "bump-the-parser  review   -     Bump the parser\n"
        "lexer            review   -     Lex\n"
        "docs             waiting  bob   Docs (after bump-the-parser)\n"
        "warning: bump-the-parser will conflict with lexer in README.md\n"
        "3 tasks: 1 waiting, 2 review\n"
        "exit 0\n"
    )
    assert "+\ufffd[2Jnewer\n" in box.team("task", "diff", "lexer").out
    assert box.team("task", "accept", "bump-the-parser").session == (
        f"bump-the-parser: queued at {repo.tip('parser')[:10]}, to land on main\nexit 0\n"
    )
    assert box.team("task", "accept", "lexer", "--json").json["state"] == "queued"
    assert box.team("land").session == (
        f"bump-the-parser: landed as {repo.tip()[:10]}\n"
        "lexer: blocked: it conflicts with main in README.md\n"
        "1 task landed, 0 still queued\n"
        "exit 0\n"
    )
    assert box.team("task", "show", "docs").session == (
        "docs: ready\n  title  Docs\n  after  bump-the-parser\n  seat   bob\n"
        "\nCafé\nfirst\nexit 0\n"
    )
    listed = box.team("task", "list", "--state", "ready", "--json").json["tasks"]
    assert [(t["name"], t["state"], t["seat"]) for t in listed] == [("docs", "ready", "bob")]
    assert box.team("task", "accept", "dcos").session == (
        'team task: there is no task "dcos"; did you mean "docs"?\n'
        "  repair: team task list\nexit 1\n"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"title": " \n"}, "the title is empty"),
        ({"title": "x" * 201}, "over 200 characters"),
        ({"name": "../up"}, "is not a name"),
        ({"name": "a..b"}, "is not a name"),
        ({"name": "a.lock"}, "is not a name"),
        ({"name": "HEAD"}, "is not a name"),
        ({"seat": "alcie"}, 'did you mean "alice"'),
        ({"role": "painter"}, "no approved seat has"),
        ({"seat": "bob", "role": "lead"}, "not both"),
        ({"branch": "main"}, "is the base"),
        ({"branch": "main~1"}, "is no local branch"),
        ({"by": "alice"}, "manages tasks"),
    ],
)
def test_refused_additions(repo, options, cause):
    with pytest.raises(Exception, match=cause):
        repo.run("add", **{"title": "A title"} | options)
    assert repo.states == {}


@pytest.mark.parametrize("words", [["add", "A title"], ["list"]])
def test_adding_and_listing_read_no_team_file(repo, box, words):
    imported = box.team("-X", "importtime", "-m", "team", "task", *words, program=sys.executable)
    assert imported.code == 0 and "team.tasks.board" in imported.err
    assert not any(name in imported.err for name in ("team.project", "nacl", "yaml"))


def test_a_script_adds_a_task_without_reading_the_team_file(repo, box):
    script = '"$0" -X importtime -m team task add "$1" --brief "$2" </dev/null'
    words = (sys.executable, "--name is ignored\r\n", "- first\r\n- second")
    imported = box.team("-c", script, *words, program="/bin/sh")
    assert imported.out == "name-is-ignored\n" and "team.project" not in imported.err
    assert repo["name-is-ignored"][1:3] == ("--name is ignored", "- first\n- second")


def test_seats_do_their_parts_with_tools(box, monkeypatch):
    repo = Board(box, monkeypatch)
    lead, alice, rita = clients = [Client(box, name) for name in ("lead", "alice", "rita")]
    seats = [lead.seat, alice.seat, rita.seat | {"role": "reviewer"}]
    box.up(*seats, trust=TRUST, workspace=WORKSPACE, landing={"review": "reviewer"})
    kill_watch(box)  # it would race the test to make the worktree
    offered = {tool["name"] for tool in alice.result(alice.first_listing)["tools"]}
    assert "task_done" in offered and "task_add" not in offered

    assert lead.call("task_add", title="One", brief="Write it")["name"] == "one"
    repo.write(repo.start("alice").folder / "one", "1\n")
    assert alice.call("task_done")["state"] == "review"
    assert alice.call("task_accept", task="one")["error"]["id"] == "task.own-work"
    assert rita.call("task_reject", task="one", why="Too short")["state"] == "ready"
    repo.start("alice")
    alice.call("task_done")
    repo.claim("rita")
    assert "+1" in rita.call("task_diff")["diff"]
    assert rita.call("task_accept")["state"] == "queued"
    assert [task["state"] for task in lead.call("task_list")["tasks"]] == ["queued"]
    for client in clients:
        client.close()


def test_a_task_needs_no_name_in_its_own_worktree(repo, monkeypatch):
    repo.finish("one", {"one": "1\n"})
    repo.finish("one-more", {"src/two": "2\n"})
    with pytest.raises(UsageError, match="the open ones are: one, one-more"):
        repo.run("accept")
    monkeypatch.chdir(repo.run("show", "one-more").folder + "/src")
    repo.run("accept")
    assert repo.states == {"one": "review", "one-more": "queued"}


def test_slips_with_a_task_are_explained(repo, box):
    assert "put the whole <title> in quotes" in box.team("task", "add", "Fix", "it").err
    repo.add("fix", seat="alice")
    repo.start()
    assert box.team("task", "diff", "fix").out.endswith("No change is committed.\n")
    assert box.team("task", "add", "Do fix").session == (
        "do-fix\n"
        "team task add: fix asks for the same; if once is enough, run `team task drop do-fix`\n"
        "exit 0\n"
    )
    assert "a turn that alice has begun goes on" in box.team("task", "drop", "fix").err
