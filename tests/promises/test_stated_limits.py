"""At each limit that the manual states the input is taken, and one step past it, it is not.

Each command runs under a cap on memory and processor time.
"""

import json
import shlex
import subprocess
from contextlib import closing

import pytest

from team.agents.requests import of_tool
from team.errors import Refused
from team.mail.mailbag import Mailbag
from team.store import database
from team.tasks import overlaps
from team.tasks.model import Task
from team.watch.dispatch import reports
from tests.mail.test_brake import Traffic
from tests.promises.test_work_cut_short import write_to_owner
from tests.releases.test_checks import GOOD, server, shortfalls  # noqa: F401
from tests.roster.test_limits import CPU_SECONDS, MEMORY
from tests.support import mail, services
from tests.support.far_tasks import FarBoard
from tests.support.saga import chained
from tests.support.sandbox import practice_seat
from tests.support.tasks import TASK_TEAM, Board
from tests.support.teams import team_of, team_text

pytestmark = pytest.mark.slow
MIB = 1 << 20


def capped(box, *words, given="", program="team"):
    """What the command prints. The word FILE stands for a file that holds `given`."""
    (path := box.base / "given").write_text(given)
    command = shlex.join([program, *(str(path if word == "FILE" else word) for word in words)])
    caps = f"ulimit -t {CPU_SECONDS}; ulimit -v {MEMORY // 1024}"
    line = f"{caps}; exec {command}" + f" < {path}" * (words == ("mcp",))
    result = box.team("-c", line, program="/bin/sh")
    said = result.session.strip()
    assert result.code in (0, 1, 2) and "Traceback" not in said, said[-2000:]
    return said


def as_team_file(text_of):
    def probe(box, size):
        box.write(text_of(size))
        return capped(box, "approve", "--show")

    return probe


def filled(size, piece="word and line\n"):
    return (piece * (size // len(piece) + 1))[:size]


def aliases(size):
    """Each alias stands for 10,000 characters, its anchor included."""
    last = f", &b {'y' * (size % 10_000)}, *b" * bool(size % 10_000)
    return team_text(more=f"rules: [&a {'x' * 9997}{', *a' * (size // 10_000)}{last}]")


def brief(box, size):
    box.declare(practice_seat("a", mode="shared"), **TASK_TEAM)
    return capped(box, "task", "add", "One", "--file", "FILE", given=filled(size))


def message(box, size):
    box.up("a", "b")
    return capped(box, "send", "b", "--file", "FILE", given=filled(size))


def paste(box, size):
    box.up("a", mail.recording_seat(box, "b"))
    said = capped(box, "send", "b", "--file", "FILE", given=filled(size - 1) + ".")
    return mail.bodies(box, "b")[0][:200] + said


def prompt(box, size):
    box.declare("a")
    return capped(box, "delegate", "--like", "a", "--file", "FILE", given=filled(size))


def answer(box, size):
    box.program("talker", f"#!/bin/sh\nyes | head -c {size}")
    box.declare(practice_seat("a", launch="talker"))
    return capped(box, "delegate", "--like", "a", "hi", "--json")


def screen(box, text):
    return capped(box, "screen", "--cli", "claude-code", "FILE", given=text)


def pull_request(box, size):
    box.declare("a")
    signature = "\n\n**Agent:** Practice 1 · implementer\n"
    body = filled(size - len(signature.encode())) + signature
    return capped(box, "pr", "check", "FILE", given=body)


def request(box, size):
    box.declare("a")
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"pad": ""}})
    return capped(box, "mcp", given=ping.replace('""', f'"{"x" * (size - len(ping))}"') + "\n")


def calls(box, number):
    box.up("a", "b")
    mail.make_busy(box, "b")
    wait = {"name": "wait", "arguments": {"seat": ["b"], "timeout": 5}}
    call = {"jsonrpc": "2.0", "method": "tools/call", "params": wait}
    lines = (json.dumps(call | {"id": each}) + "\n" for each in range(number))
    return capped(box, "mcp", given="".join(lines))


def worktrees(box, number):
    box.declare(practice_seat("a", mode="shared"), **TASK_TEAM)
    return [capped(box, "worktree", "new", f"w{each}") for each in range(number)][-1]


def depth(box, levels):
    worktrees(box, 1)
    (box.root / ".git/info/exclude").write_text("d\n.agents\n")
    (box.home / "Code/tasks/w0" / ("d/" * levels)).mkdir(parents=True)
    return capped(box, "worktree", "remove", "w0")


def fleet(name, text_of):
    def probe(box, size):
        (path := box.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text_of(size))
        for store in ("lease", "audit"):
            (box.root / store).mkdir(exist_ok=True)
        stores = ("--lease-store", box.root / "lease", "--audit-store", box.root / "audit")
        return capped(box, *stores, program="fleet-doctor")

    return probe


def padded(document, size):
    return document.replace("PAD", "x" * (size - len(document) + 3))


def ledger_of(size):
    """Of a thousand facts."""
    each, rest = divmod(size - len(chained(*[{"pad": ""}] * 1000)), 1000)
    return chained({"pad": "x" * (each + rest)}, *[{"pad": "x" * each}] * 999)


FACTS, LEASES = ".git/saga-run-facts/run-facts.jsonl", "lease/registry.json"
REGISTRY = '{"schema": "fleet_lease_registry.v1", "pad": %s}'
# By name: the probe, the limit, and what is said only past it.
LIMITS = {
    "file": (as_team_file(lambda n: team_text().ljust(n, "#")), 1_000_000, "larger than"),
    "seats": (
        as_team_file(lambda n: team_text("a", practice_seat("b", count=n - 1))),
        2000,
        "2,000 seats at most",
    ),
    "value": (as_team_file(lambda n: team_text(rules=["x" * n])), 20_000, "longer than"),
    "list": (as_team_file(lambda n: team_text(rules=["x"] * n)), 500, "more than 500"),
    "aliases": (as_team_file(aliases), 4_000_000, "aliases expand past"),
    "brief": (brief, MIB, "over the limit"),
    "message": (message, MIB, "over the limit"),
    "paste": (paste, 100_000, "so read it in"),
    "prompt": (prompt, MIB, "1 MB"),
    "answer": (answer, 16 * MIB, "overflow"),
    "screen rows": (lambda box, n: screen(box, "row\n" * n), 1000, "over 1000 rows"),
    "screen rows, unended": (lambda box, n: screen(box, "\n".join("r" * n)), 1000, "over 1000"),
    "screen size": (lambda box, n: screen(box, filled(n, "\x1b[1mx \x1b[0m")), 4 * MIB, "4 MB"),
    "pull request": (pull_request, 10_000_000, "larger than"),
    "request": (request, 8 * MIB, "over the limit"),
    "calls": (calls, 64, "in progress already"),
    "worktrees": (worktrees, 8, "workspace.limit"),
    "depth": (depth, 256, "too deep"),
    "records": (fleet(FACTS, lambda n: chained(*[{}] * n)), 10_000, "cap-exceeded"),
    "ledger": (fleet(FACTS, ledger_of), 64 * MIB, "cap-exceeded"),
    "registry": (fleet(LEASES, lambda n: padded(REGISTRY % '"PAD"', n)), 8 * MIB, "cap-exceeded"),
    "run's file": (
        fleet("audit/runs/one/result.json", lambda n: padded('{"pad": "PAD"}', n)),
        MIB,
        "larger than",
    ),
    "nesting": (
        fleet(LEASES, lambda n: REGISTRY % ("[" * (n - 1) + "]" * (n - 1))),
        128,
        "cap-exceeded",
    ),
    "digits": (fleet(LEASES, lambda n: REGISTRY % ("7" * n)), 20_000, "cap-exceeded"),
}


@pytest.mark.parametrize("past", [0, 1])
@pytest.mark.parametrize("name", LIMITS)
def test_a_command_at_a_limit_and_past_it(box, name, past):
    probe, limit, refusal = LIMITS[name]
    said = probe(box, limit + past)
    is_refused, has_succeeded = refusal in said, said.endswith("exit 0")
    assert is_refused if past else has_succeeded and not is_refused, said[-1500:]


@pytest.mark.parametrize("past", [0, 1])
def test_the_nesting_of_the_team_file(box, past):
    """No key takes so deep a value, so the file is refused either way."""
    said = as_team_file(lambda n: "a: " + "[" * (n - 1) + "]" * (n - 1))(box, 32 + past)
    assert ("nested more than 32" in said) == bool(past)


# Counts, in this process


@pytest.mark.parametrize(
    ("are_replies", "most", "seconds"),
    [
        *((True, *limit) for limit in [(15, 60), (60, 600), (200, 3600)]),
        *((False, *limit) for limit in [(50, 60), (100, 300), (400, 3600)]),
    ],
)
def test_the_brake(fake, monkeypatch, are_replies, most, seconds):
    traffic = Traffic(fake.place)
    monkeypatch.setattr("team.clock.now", lambda: traffic.now)
    passed = []
    with database.transaction(fake.place):
        for number in range(most + 1):
            if are_replies:
                traffic.send(f"c{number}", "a", after=0.001)
            passed.append(traffic.send("a", "b", after=seconds / (most + 2)))
    assert passed == [True] * most + [False]


def test_unanswered_messages(fake):
    fake.up("lead", "bob")
    with database.transaction(fake.place):
        for _ in range(199):
            Mailbag(fake.place, "beacon").add_for_owner("bob", "earlier")
    write_to_owner("the two hundredth")
    with pytest.raises(Refused, match="unanswered"):
        write_to_owner("one more")


def test_branches_that_are_compared_and_tasks_in_a_batch(box, monkeypatch):
    repo = Board(box, monkeypatch)
    for number in range(101):
        repo.branch(name := f"t{number}", {name: "work\n"})
        repo.add(name, branch=name)
    rows = repo.run("list").tasks
    assert [overlaps.forecast(repo.root, rows[:n]).is_whole for n in (100, 101)] == [True, False]
    checks = []
    for batch in (rows[:32], rows[32:65]):
        for row in batch:
            repo.run("accept", row.name)
        repo.land()
        checks.append(len(repo.checked))
    assert checks == [1, 3] and len(repo.files()) == 65


def test_the_names_in_a_far_clone(box, monkeypatch):
    with closing(FarBoard(box, monkeypatch)) as repo:
        repo.add("one", seat="alice")
        folder = repo.start().folder
        there = len(repo.git("for-each-ref", "refs/heads", "refs/tags", cwd=folder).splitlines())
        orders = "".join(f"create refs/tags/v{n} HEAD\n" for n in range(10_000 - there))
        command = ["git", "update-ref", "--stdin"]
        subprocess.run(command, input=orders.encode(), cwd=folder, env=box.env, check=True)
        repo.fetch()
        repo.git("tag", "one-more", cwd=folder)
        with pytest.raises(Refused, match="more than 10,000"):
            repo.fetch()


def test_pairs_that_are_compared(box, monkeypatch):
    """Each branch and the base are a pair, and so are two branches that change the same file."""
    repo = Board(box, monkeypatch)
    for file, size in enumerate((13, 3, 1, 1, 1, 1)):
        for number in range(size):
            repo.branch(name := f"t{file}-{number}", {f"shared{file}": name})
            repo.add(name, branch=name)
    rows = repo.run("list").tasks
    at, past = (overlaps.forecast(repo.root, each) for each in (rows[:-1], rows))
    assert (len(at.conflicts), at.is_whole, past.is_whole) == (81, True, False)


def test_a_request_that_is_shown_whole():
    requests = (of_tool("Bash", {"command": "x" * size}) for size in (200_000, 200_001))
    assert [request.is_whole for request in requests] == [True, False]


def test_tasks_that_are_reported_at_a_time():
    tasks = [Task(f"t{number}", "", state="blocked") for number in range(21)]
    assert [len(reports.of_board(team_of(), tasks[:n])) for n in (20, 21)] == [20, 20]


@pytest.mark.parametrize(("past", "expected"), [(0, ""), (1, "npm:unknown")])
def test_a_registrys_answer(server, past, expected):  # noqa: F811
    body = padded(json.dumps(GOOD[services.NPM] | {"readme": "PAD"}), MIB + past)
    server.routes = GOOD | {services.NPM: services.Reply(200, body.encode())}
    assert shortfalls() == expected
