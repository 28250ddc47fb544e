import hashlib
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.audits import DAEMON, assert_clean, follow_advice
from tests.support.real_clis import real_seat
from tests.support.repos import WORKSPACE
from tests.support.sandbox import BIN, practice_seat, wait_for
from tests.support.traces import holding, shared

TRUST = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees/beacon"]
# It ignores SIGTERM, and has one child in its group and one in a session of its own.
STUBBORN = """trap '' TERM
sleep 600 &
python -c 'import os, time; os.setsid(); open("ready", "w"); time.sleep(600)' &
wait
"""


def declare(box, script, *, seat=None, **sections):
    box.program("stand-in", f"#!/bin/sh\n{script}")
    box.declare(practice_seat("ann", **{"launch": "stand-in"} | (seat or {})), **sections)


def artifact(result, name):
    return json.loads(Path(result.json["folder"], f"{name}.json").read_text())


def start(box, *words):
    return box.start("delegate", "--like", "ann", "hi", "--json", *words)


def test_the_answer_and_its_evidence(box):
    box.declare("ann")
    assert box.team("delegate", "--like", "ann", "say", "hi").session == "done\nexit 0\n"
    result = box.team("delegate", "--like", "ann", "hi", "--json")
    receipt = artifact(result, "receipt")
    assert (result.json["status"], result.json["answer"]) == ("success", "done\n")
    assert receipt["output_attestation"]["sha256"] == hashlib.sha256(b"done\n").hexdigest()
    assert receipt["runner"]["argv"] == ["team-practice", "--print"]
    assert artifact(result, "manifest")["disposition"] == "ran-as-requested"
    assert assert_clean(box)["warnings"] == []
    store = Path(result.json["folder"]).parents[1]
    assert box.team("--audit-store", store, program="fleet-doctor").code == 0


def test_it_gets_the_seats_environment_and_no_secret_is_kept(box):
    script = 'cat; echo " $PASSED ${WITHHELD-unset} $AGENT_UNATTENDED $PWD"; echo "$@" >&2'
    declare(box, script, seat={"env": ["PASSED"]})
    (box.base / "brief").write_bytes("\ufeffhush-é\r\nprompt".encode())
    secrets = {"PASSED": "hush-key", "WITHHELD": "hush-other"}
    result = box.team("delegate", "--like", "ann", "--file", box.base / "brief", env=secrets)
    assert result.session == f"hush-é\nprompt hush-key unset 1 {box.root}\nexit 0\n"
    assert holding(box.home, "hush") == shared(box.home / ".local/state/team") == []


def test_in_a_worktree(box):
    declare(box, "pwd", workspace=WORKSPACE, trust=TRUST)
    words = ("delegate", "--like", "ann", "hi", "--worktree", "fix")
    assert 'no worktree "fix" is recorded' in box.team(*words).err
    box.team("worktree", "new", "fix")
    assert box.team(*words).out == f"{box.home}/Code/worktrees/beacon/fix\n"
    assert box.team(*words[:4]).out == f"{box.home}/.config/team/lobby\n"


def test_a_cli_that_needs_a_repository_gets_a_worktree_which_stays_only_with_work_in_it(box):
    box.program("codex", '#!/bin/sh\ncase "$*" in *"exec -") exec sh ;; esac')
    workspace = WORKSPACE | {"branch": "{kind}/{task}"}
    box.declare(real_seat("ann", "codex"), workspace=workspace, trust=TRUST)
    area = box.home / "Code/worktrees/beacon"

    looked = box.team("delegate", "--like", "ann", "pwd")
    assert (Path(looked.out).parent, looked.err, looked.code) == (area, "", 0)
    assert (list(area.iterdir()), box.git("branch")) == ([], "* main\n")

    wrote = box.team("delegate", "--like", "ann", "touch notes")
    (notes,) = area.glob("*/notes")
    assert f"the run's worktree is kept at {notes.parent}" in wrote.err
    assert_clean(box)


def test_a_task_seat_of_such_a_cli_gets_a_worktree_too(box):
    box.program("codex", '#!/bin/sh\ncase "$*" in *"exec -") exec sh ;; esac')
    box.declare("lead", real_seat("ann", "codex", mode="task"), workspace=WORKSPACE, trust=TRUST)
    result = box.team("delegate", "--like", "ann", "pwd")
    assert result.out.startswith(f"{box.home}/Code/worktrees/beacon/delegate-"), result.session


def test_a_failure_shows_the_clis_last_words(box):
    declare(box, f"{DAEMON}; sleep 600 & echo 'no credit' >&2; exit 7")
    assert box.team("delegate", "--like", "ann", "hi").session == (
        "team delegate: practice: no credit\n"
        "team delegate: practice ended with exit status 7\n"
        "exit 1\n"
    )
    assert box.processes() == []
    assert_clean(box)


@pytest.mark.parametrize(
    ("status", "code", "words"), [("timeout", 1, ["--timeout", "3"]), ("interrupted", 130, [])]
)
def test_a_run_that_is_cut_short_ends_whole_and_says_why(box, status, code, words):
    declare(box, STUBBORN)
    running = start(box, *words)
    if status == "interrupted":
        wait_for((box.root / "ready").exists)
        os.kill(running.pid, signal.SIGINT)
    result = running.wait()
    assert (result.code, result.json["status"]) == (code, status)
    assert artifact(result, "result")["status"] == status
    assert artifact(result, "receipt")["runner"]["exit_code"] == -signal.SIGKILL
    assert box.processes() == []
    assert_clean(box)


def test_a_key_agent_that_the_run_started_is_named_and_left(box):
    agent = """import os, socket, time
os.setsid(); held = socket.create_server("agent", family=socket.AF_UNIX); time.sleep(600)"""
    declare(box, f"python -c '{agent}' &\nuntil [ -e agent ]; do sleep 0.05; done\necho done")
    result = box.team("delegate", "--like", "ann", "hi")
    (left,) = box.processes()
    assert result.code == 0 and f"detached: pid {left.pid};" in result.err


def test_endless_output_is_ended(box):
    declare(box, "yes")
    assert box.team("delegate", "--like", "ann", "hi", "--json").json["status"] == "overflow"


def test_a_run_holds_a_place_under_the_ceilings_and_dies_with_its_command(box):
    declare(box, "[ -e ready ] && exit; sleep 600 & touch ready; wait", limits={"temporary": 1})
    first = start(box)
    wait_for((box.root / "ready").exists)
    assert "allows 1 temporary seats" in box.team("delegate", "--like", "ann", "hi").err
    assert_clean(box)
    os.kill(first.pid, signal.SIGKILL)
    first.wait()
    wait_for(lambda: not box.processes())
    assert box.team("delegate", "--like", "ann", "hi").code == 0
    assert follow_advice(box) == [("unsettled-spawn", "settle")]


def test_a_lost_or_damaged_receipt_is_found(box):
    box.declare("ann")
    results = [box.team("delegate", "--like", "ann", "hi", "--json") for _ in range(2)]
    shutil.rmtree(results[0].json["folder"])
    Path(results[1].json["folder"], "receipt.json").write_text("{}")
    assert follow_advice(box) == [
        ("delegation-evidence-error", "settle"),
        ("claimed-without-receipt", "settle"),
    ]


def test_a_settled_stray_file_hides_no_run_and_a_receipt_serves_only_its_own(box):
    box.declare("ann")
    results = [box.team("delegate", "--like", "ann", "hi", "--json") for _ in range(2)]
    first, second = (Path(result.json["folder"]) for result in results)
    first.with_name("notes.txt").touch()
    assert follow_advice(box) == [("nonregular-file", "settle")]
    shutil.copy(first / "receipt.json", second)
    assert follow_advice(box) == [("delegation-evidence-error", "settle")]


def test_refusals_run_nothing(box):
    declare(box, "touch ran")
    for words, how, code, message in [
        (["--like", "ann"], {}, 2, "either as words or with --file"),
        (["--like", "ann", "hi", "--timeout", "0"], {}, 2, "--timeout is from 1"),
        (["--like", "anne", "hi"], {}, 1, 'did you mean "ann"'),
        (["--like", "ann", "hi"], {"env": {"AGENT_UNATTENDED": "1"}}, 1, "only the owner, the"),
    ]:
        result = box.team("delegate", *words, **how)
        assert (result.code, message in result.err) == (code, True), result.session
    box.write(box.file.read_text().replace("stand-in", "stand-in --more"))
    assert "not the approved one" in box.team("delegate", "--like", "ann", "hi").err
    assert not (box.root / "ran").exists()


def test_a_borrowed_worktree_leaves_no_secret_and_goes_though_the_base_is_not_pushed(box):
    box.program("codex", '#!/bin/sh\ncase "$*" in *"exec -") exec sh ;; esac')
    (box.root / ".git/info/exclude").write_text(".env*\n")
    (box.root / ".env").write_text("KEY=1\n")
    box.git("update-ref", "refs/remotes/origin/main", "HEAD")
    box.git("commit", "-q", "--allow-empty", "-m", "Not pushed")
    workspace = WORKSPACE | {"copy": [".env"], "setup": ["cp .env .env.local"]}
    box.declare(real_seat("ann", "codex"), workspace=workspace, trust=TRUST)
    assert box.team("delegate", "--like", "ann", "cat .env.local").session == "KEY=1\nexit 0\n"
    listed = box.team("worktree", "list", "--json").json
    assert (listed["worktrees"], listed["rescued"], box.git("branch")) == ([], [], "* main\n")


def test_a_pipe_gets_the_clis_own_bytes(box):
    declare(box, r"cat >/dev/null; printf '+caf\351\r\n\f\033[0m'")
    box.program("saving", f'#!/bin/sh\n"{BIN}/team" delegate --like ann hi | cat > saved\n')
    assert box.team(program=box.bin / "saving").code == 0
    assert (box.root / "saved").read_bytes() == b"+caf\xe9\r\n\f\x1b[0m"
