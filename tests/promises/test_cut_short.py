"""Every writing command is cut short at each of its effects. Running it again finishes the job."""

import re
import shutil
import sys
from collections.abc import Callable
from typing import NamedTuple
from uuid import uuid4

import psutil
import pytest

from tests.support import cut_short, herdr_double
from tests.support.audits import follow_advice
from tests.support.sandbox import Sandbox, practice_seat, wait_for
from tests.support.seats import bring_to, faulty_seat, journal

TRUST = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"]
WORKSPACE = {"mode": "worktree", "path": "../tasks/{task}", "base": "main", "remove": "manual"}
TEMPORARY = "add --temporary --like b --until result:x"


def ready(box):
    """The seats that are ready, provided that each has one process and no other seat has any."""
    rows = box.status_at_rest().json["rows"]
    names = [row["name"] for row in rows if (row["reading"], row["stored"]) == ("idle", "ready")]
    agents = [words for words in box.command_lines().values() if "--rules" in words]
    return names if len(agents) == len(names) else [*names, f"{len(agents)} processes"]


def is_approved(box):
    return box.status_at_rest().code == 0


def has_worktree(box):
    return (box.home / "Code/tasks/fix").exists() and "tasks/fix" in box.git("worktree", "list")


def reset_worktree(box):
    box.team("worktree", "remove", "fix")
    box.git("update-ref", "-d", "refs/heads/fix")


def declare(box):
    limits = {"seats": 5, "temporary": 1}
    seats = [practice_seat("a"), faulty_seat(box, "b")]
    box.declare(*seats, trust=TRUST, workspace=WORKSPACE, limits=limits)


def declare_on_herdr(box):
    herdr_double.install(box, "0.8.2", grace=0)
    box.declare(practice_seat("a"), faulty_seat(box, "b"), multiplexer="herdr")


def forget_init(box):
    shutil.rmtree(box.file.parent, ignore_errors=True)
    (box.root / ".git/info/exclude").write_text("")


def is_initialised(box):
    box.approve()
    return box.git("status", "--porcelain") == ""


def edit_the_rules(box):
    box.write(re.sub(r"(?m)^rules: .*\n", "", box.file.read_text()) + f"rules: [r{uuid4()}]\n")


def drop_mail(box):
    """Leave no message on its way, and forget what has reached the seat."""
    for message in box.team("inbox", "--json").json["messages"]:
        if message["state"] != "delivered":
            box.team("inbox", "--drop", message["id"])
    box.team("down", "--abandon")
    (box.base / "b.journal").unlink(missing_ok=True)
    box.up()


def hold_a_message(box):
    drop_mail(box)
    box.tmux("copy-mode", "-t", box.record("b")["pane"])
    assert box.team("send", "b", "hello").out == "b: queued\n"
    box.team("down", "--abandon")
    box.up()
    wait_for(lambda: '"held"' in box.team("inbox", "--json").out)


def arrives_once(box):
    """No message is submitted twice, and each that is called delivered was submitted."""
    wait_for(lambda: journal(box, "b", "prompt") and box.team("wait", "b").code == 0)
    texts = [prompt["text"] for prompt in journal(box, "b", "prompt")]
    return len(texts) == len(set(texts)) and all(text.count("hello") == 1 for text in texts)


def declare_a_trust_dialog(box):
    seats = [practice_seat("a"), faulty_seat(box, "b", "--trust", stopped=True)]
    box.up(*seats, trust=TRUST, workspace=WORKSPACE, dialogs={"trust": "coordinator"})


def wait_at_trust(box):
    box.team("remove", "b", "--keep", "--abandon")
    (box.base / "b.journal").unlink(missing_ok=True)
    assert (
        box.team("add", "b").out
        == "b: left running, and waiting for you at trust: `team attach b`\n"
    )


def is_answered_once(box):
    """If the key may have been sent it is not sent again, and the seat is left to the owner."""
    if not journal(box, "b", "key"):
        assert box.record("b")["waiting"]["state"] == "trust-sent-recovery"
        bring_to(box, "b", "idle", "1", enter=False)
    keys = len(journal(box, "b", "key"))
    (box.base / "b.journal").unlink()
    return keys == 1 and box.team("up").code == 0 and ready(box) == ["a", "b"]


def leaves_only_a_run_to_settle(box):
    wait_for(lambda: not box.processes())
    return all(verb == "settle" for _, verb in follow_advice(box))


def leak_a_folder(box):
    shutil.rmtree(box.home / ".local/state/team", ignore_errors=True)
    (box.root / ".saga-worktrees/ship/one").mkdir(parents=True, exist_ok=True)


def leave_things_to_prune(box):
    (box.root / ".git/info/exclude").write_text(".env\n.agents\n")
    reset_worktree(box)
    box.team("worktree", "new", "fix")
    (box.home / "Code/tasks/fix/.env").write_text("rescued")
    assert box.team("worktree", "remove", "fix").code == 0
    assert not is_pruned(box)


def is_pruned(box):
    return not any(box.home.rglob(".env"))


def run_all(*commands):
    return lambda box: [box.team(*command.split()) for command in commands]


class Case(NamedTuple):
    command: str
    prepare: Callable[[Sandbox], object]
    is_done: Callable[[Sandbox], bool]
    done_already: str = "\0"  # how a rerun may refuse, when the first run got to its end
    declare: Callable[[Sandbox], object] = declare

    def __str__(self):
        return self.command + " on herdr" * (self.declare is declare_on_herdr)


CASES = [
    Case("up", run_all("down"), lambda box: ready(box) == ["a", "b"] and is_approved(box)),
    Case("down", run_all("up"), lambda box: wait_for(lambda: not box.processes())),
    Case("restart b", run_all("up"), lambda box: ready(box) == ["a", "b"]),
    Case(
        "add b",
        run_all("up", "remove b --keep"),
        lambda box: ready(box) == ["a", "b"] and is_approved(box),
        "already running",
    ),
    Case(
        TEMPORARY,
        run_all("up", "remove b-tmp-1"),
        lambda box: ready(box) == ["a", "b", "b-tmp-1"],
        "allows 1 temporary seats",
    ),
    Case(
        "remove b --keep",
        run_all("up", "add b"),
        lambda box: ready(box) == ["a"] and is_approved(box),
    ),
    Case("remove b", run_all("up", "add b"), lambda box: ready(box) == ["a"], "no seat"),
    Case("worktree new fix", reset_worktree, has_worktree, "already recorded"),
    Case(
        "worktree remove fix",
        lambda box: (reset_worktree(box), box.team("worktree", "new", "fix")),
        lambda box: not has_worktree(box),
        "fix",
    ),
]
SLOW_CASES = [
    Case("init", forget_init, is_initialised, "exists already", declare=lambda box: None),
    Case("approve", edit_the_rules, lambda box: box.team("up").code == box.team("down").code == 0),
    Case("send b hello", drop_mail, arrives_once),
    Case("inbox --release b", hold_a_message, arrives_once, "held"),
    Case(
        "answer b trust",
        wait_at_trust,
        is_answered_once,
        "recovery required|not waiting at trust",
        declare_a_trust_dialog,
    ),
    Case("delegate --like a hello", run_all(), leaves_only_a_run_to_settle),
    Case("settle ship/one --why kept", leak_a_folder, lambda box: True, "no finding has"),
    Case("worktree prune", leave_things_to_prune, is_pruned),
    *(case._replace(declare=declare_on_herdr) for case in CASES[:2]),
]


def finish(running):
    """Its result, after the answer that `approve` asks for."""
    wait_for(lambda: "number of seats" in running.out or not psutil.pid_exists(running.pid), 120)
    if "number of seats" in running.out:
        running.type("2\n")
    return running.wait()


def cut(box, how, effect, command):
    words = (cut_short.__file__, how, effect, *command.split())
    return finish(box.start(*words, program=sys.executable))


def check_each_effect(box, case, how, stride):
    case.declare(box)
    case.prepare(box)
    effects = int(cut(box, how, 0, case.command).err.splitlines()[-1])
    assert effects
    tried = range(1 + effects % stride, effects + 1, stride)
    landed = 0
    for effect in tried:
        case.prepare(box)
        first = cut(box, how, effect, case.command)
        landed += first.code != 0
        story = f"{how} at effect {effect} of {effects}:\n{first.session}"
        assert "Traceback" not in first.err and "a fault in team" not in first.err, story
        if case.command == "down" and how in ("full-disk", "read-only"):
            assert "a: stopped\nb: stopped\nwatch: stopped\n" in first.out, story
        wait_for(lambda: "starting" not in box.team("status").out)
        again = finish(box.start(*case.command.split()))
        story += f"run again:\n{again.session}"
        assert again.code == 0 or re.search(case.done_already, again.session), story
        assert case.is_done(box), story + box.team("status").session
        assert journal(box, "b", "key") == [], story
        audit = box.team("audit")
        assert audit.code == 0, story + audit.session
    assert landed
    print(f"{case}: {how} tried {len(tried)} times, landed {landed}")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_killed_at_some_effects(box, case):
    check_each_effect(box, case, "kill", stride=23)


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("how", cut_short.HOWS)
@pytest.mark.parametrize("case", CASES + SLOW_CASES, ids=str)
def test_cut_short_at_every_effect(box, case, how):
    check_each_effect(box, case, how, stride=1)
