import json
import os
import re
from unittest import mock

import pytest

from team.text import timestamp
from tests.support import herdr_double
from tests.support.sandbox import practice_seat
from tests.support.teams import TRUST, team_text


def agent(name, cli, model, version, launch, **fields):
    vendor = "openai" if cli == "codex" else "anthropic"
    declared = {"cli": cli, "vendor": vendor, "model": model, "version": version, "launch": launch}
    return practice_seat(name, **declared, label="implementer", **fields)


def opus(name, model="Claude Opus"):
    return agent(name, "claude-code", model, "5.5", "claude --model claude-opus-5-5")


def beacon(*seats):
    account = {"kind": "subscription", "reserve": "10%", "check": ".agents/openai-quota"}
    leads = dict.fromkeys(("coordinator", "operator"), "claude-keeper")
    return team_text(
        opus("claude-keeper"), *seats, **leads, budgets={"accounts": {"openai": account}}
    )


def install(box, binary, version, login="true"):
    box.program(binary, f'#!/bin/sh\n[ "$1" = --version ] && echo "{version}" && exit\n{login}\n')


def set_quota(box, used):
    check = box.file.with_name("openai-quota")
    check.write_text(f'#!/bin/sh\necho "weekly {used}% used"\n')
    check.chmod(0o755)


def record(box, **session):
    state = {"format": 1, "sessions": {"beacon": {"seats": {}, "worktrees": {}} | session}}
    box.replace_state(json.dumps(state))


def doctor(box, *words, **how):
    session = box.team("doctor", *words, **how).session
    return re.sub(r"\d{4}-\d\d-\d\d, key [0-9a-f]{12}", "<date>, key <key>", session)


@pytest.fixture
def box(box):
    """Whatever CLIs this machine has stay out of sight."""
    box.env["PATH"] = str(box.bin)
    return box


@pytest.fixture
def running(box):
    """Two Claude seats, approved, in a herdr session whose watch has just been heard from."""
    with mock.patch.dict(box.env, PATH=f"{box.bin}:{os.defpath}"):
        herdr_double.install(box, "0.7.1").start()
    install(box, "claude", "2.1.288 (Claude Code)")
    box.write(beacon(opus("claude-beacon")))
    set_quota(box, 40)
    box.approve()
    record(box, watch={"pid": 1, "heartbeat": timestamp()})
    return box


APPROVED = "ok    the file is the one the owner approved (approval #1, <date>, key <key>)"
NEW_SEAT = "seat {} is not in the approved file"
SCRIBE = agent("codex-scribe", "codex", "GPT Codex", "5", "codex --model gpt-5-codex")
NO_CODEX = "MISS  install `codex`: it is not on the PATH (codex: codex-scribe)\n"


def report(
    last,
    approval=APPROVED,
    check="ok    the check for openai reads weekly 40% used",
    claude="ok    claude 2.1.288",
    more="",
):
    return f"""\
warn  claude-beacon: its name repeats "beacon"; the session already carries it
{approval}
{check}
ok    herdr 0.7.1
--    session beacon is running
{claude}
ok    claude-code: logged in
{more}ok    the watch is running
ok    the lobby ~/.config/team/lobby: will be created at the first launch
team doctor: {last}
exit {int("nothing" not in last)}
"""


def test_all_is_well_and_nothing_is_written(running):
    def files():
        ours = (path for path in running.home.rglob("*") if "herdr" not in path.parts)
        return {path: path.lstat().st_mtime_ns for path in ours}

    before = files()
    assert doctor(running) == report("nothing missing, 1 warning")
    assert files() == before


def test_a_cli_outside_the_tested_range(running):
    install(running, "claude", "2.1.200 (Claude Code)")
    assert doctor(running) == report(
        "nothing missing, 2 warnings",
        claude="warn  claude 2.1.200 is older than the tested 2.1.288: its screens are untested"
        " with this version; a seat that isn't read at launch is left out, never typed into",
    )


def test_only_the_owner_runs_the_budget_checks(running):
    assert doctor(running, env={"AGENT_UNATTENDED": "1"}) == report(
        "nothing missing, 1 warning",
        check="--    the budget checks were not run: only the owner runs them",
    )


def test_a_check_that_changed_is_not_run(running):
    set_quota(running, 99)
    assert doctor(running) == report(
        "nothing missing, 2 warnings",
        check="warn  the check for openai changed after approval and was not run;"
        " that account reads unknown",
    )


def test_a_new_seat_on_a_cli_that_is_not_installed(running):
    running.write(beacon(opus("claude-beacon"), SCRIBE))
    assert doctor(running) == report(
        "2 missing, 1 warning: 2 of them block `up` and `add`",
        f"MISS  run `team approve`: `limits` changed; {NEW_SEAT.format('codex-scribe')}",
        more=NO_CODEX,
    )


def test_a_launch_that_names_another_model(running):
    running.write(beacon(opus("claude-beacon", "Claude Sonnet"), SCRIBE))
    assert doctor(running) == report(
        "2 missing, 2 warnings: 2 of them block `up` and `add`",
        "MISS  run `team approve`: `limits` changed; seat claude-beacon changed; "
        + NEW_SEAT.format("codex-scribe"),
        more="warn  claude-beacon: the launch starts Claude Opus 5.5, the file says Claude Sonnet"
        f" 5.5\n{NO_CODEX}",
    )


@pytest.mark.parametrize(
    ("fields", "line", "warnings"),
    [
        (
            {},
            "warn  codex-scribe: the launch runs team-codex, not codex, and names no model: if the"
            " launcher chooses the model, say so with model_from: launcher",
            "2 warnings",
        ),
        (
            {"model_from": "launcher"},
            "--    codex-scribe: the model is chosen by its launcher; checked on the running seat",
            "1 warning",
        ),
    ],
)
def test_a_wrapper_that_picks_the_model(running, fields, line, warnings):
    install(running, "codex", "codex-cli 0.157.0")
    running.program("team-codex", "#!/bin/sh\n")
    wrapped = agent("codex-scribe", "codex", "GPT Sol", "6", "team-codex", **fields)
    bare = agent("codex-reader", "codex", "GPT Sol", "6", "codex")
    running.write(beacon(opus("claude-beacon"), wrapped, bare))
    new_seats = "; ".join(map(NEW_SEAT.format, ("codex-scribe", "codex-reader")))
    assert doctor(running) == report(
        f"1 missing, {warnings}: 1 of them block `up` and `add`",
        f"MISS  run `team approve`: `limits` changed; {new_seats}",
        more=f"ok    codex 0.157.0\nok    codex: logged in\n{line}\n",
    )


def test_logins_alone(box):
    install(box, "claude", "2.1.288")
    install(box, "codex", "0.157.0", login="false")
    box.write(beacon(opus("claude-beacon"), SCRIBE))
    assert doctor(box, "--login") == (
        "ok    claude-code: logged in\n"
        "MISS  log in to codex: `codex login`\n"
        "team doctor: 1 missing, 0 warnings: 1 of them block `up` and `add`\n"
        "exit 1\n"
    )


def test_an_unknown_option(box):
    assert doctor(box, "--nope") == (
        "team doctor: unknown option --nope\n"
        "Usage: team doctor [--session <name>] [--file <path>] [--login]\n"
        "exit 2\n"
    )


def test_a_watch_that_never_ran_blocks_nothing(running):
    record(running, seats={"claude-beacon": {"stage": "ready", "pane": "w1:p1"}})
    found = doctor(running)
    assert "--    claude-beacon: launched before team recorded its process; run `team rem" in found
    assert "MISS  no watch has run for this session" in found
    assert found.endswith("team doctor: 1 missing, 1 warning\nexit 1\n")


def test_a_fresh_team_on_tmux(box):
    box.declare("a")
    assert doctor(box).endswith("""
--    session beacon is not running
ok    team-practice is installed
--    practice: its login can't be checked
ok    the lobby ~/.config/team/lobby: will be created at the first launch
team doctor: nothing missing, 0 warnings
exit 0
""")
    (box.bin / "tmux").unlink()
    assert "MISS  install `tmux`: it is not on the PATH\n" in doctor(box)


def test_clis_are_asked_at_the_same_time(box):
    meet = ": > $HOME/{}; until [ -e $HOME/{} ]; do /bin/sleep 0.01; done"
    install(box, "claude", "2.1.288", login=meet.format("one", "two"))
    install(box, "codex", "0.157.0", login=meet.format("two", "one"))
    box.write(beacon(SCRIBE))
    assert doctor(box).count(": logged in\n") == 2


def test_a_login_is_checked_with_the_seats_own_variables(box):
    install(box, "claude", "2.1.288", login='[ -n "$ANTHROPIC_API_KEY" ]')
    key = {"ANTHROPIC_API_KEY": "fake"}
    box.declare(opus("a"))
    found = doctor(box, env=key)
    assert "MISS  a: by hand it would use ANTHROPIC_API_KEY" in found
    assert "`env: [ANTHROPIC_API_KEY]`" in found
    box.declare(opus("a"), env=list(key))
    assert "ok    claude-code: logged in\nok    the lobby" in doctor(box, env=key)


def test_assignments_apply_only_once_approved(box):
    install(box, "codex", "0.157.0", login='[ "$CODEX_HOME" = "$HOME/night" ]')
    box.write(team_text(agent("a", "codex", "GPT Sol", "6", "CODEX_HOME=~/night codex")))
    assert doctor(box, "--login").startswith("MISS  log in")
    box.approve()
    assert doctor(box, "--login").startswith("ok    codex: logged in")


def test_overrides_and_rules_files(box):
    install(box, "agy", "1.4.2")
    box.declare("a", agent("b", "antigravity", "Gemini Flash", "3", "agy"))
    (store,) = (box.home / ".config/team").glob("beacon-*")
    (store / "overrides.yaml").write_text("format: 1\n")
    (store / "rules").mkdir()
    (store / "rules/b.md").touch(0o600)
    found = doctor(box)
    assert "overrides.yaml is not the approved copy; the shipped profiles apply" in found
    assert "warn  b: its rules file differs from the approved rules" in found


def test_slips_in_a_seat_that_was_copied(box):
    install(box, "claude", "2.1.288")
    install(box, "codex", "0.157.0")
    copied = agent("b", "codex", "GPT", "0", "claude", cwd="srcc", env=["TOKEN", "USER"])
    box.write(team_text("a", copied))
    assert doctor(box).split("ok    codex: logged in\n")[1].splitlines()[:3] == [
        "warn  b: the launch runs claude, but is given the flags of codex:"
        " write `cli: claude-code`, or launch codex",
        "--    TOKEN is named under `env`, and is not set in this shell",
        "MISS  b: its cwd ~/Code/beacon/srcc is not a folder",
    ]


def test_an_invalid_file(box):
    box.write(team_text(trust=TRUST[:1]))
    assert doctor(box).startswith("team doctor: line 5: trust: must list the project root")
    box.write(team_text(operator="b"))
    assert doctor(box) == 'team doctor: line 4: operator "b" names no seat\nexit 2\n'


@pytest.mark.parametrize(
    ("mode", "old", "enough", "advice"),
    [
        (
            "shared",
            "2.29.3",
            "2.30.1 (Apple Git-130)",
            "for worktrees and `team check`: install 2.30",
        ),
        ("task", "2.38.5", "2.39.0", "to land a task: install 2.39"),
    ],
)
def test_a_git_that_is_too_old_is_named(box, mode, old, enough, advice):
    seats = f"[{{name: lead, cli: practice}}, {{name: ada, cli: practice, mode: {mode}}}]"
    box.write(f"format: 2\nseats: {seats}\n")
    real = (box.bin / "git").resolve()
    for version, expected in (
        (old, [f"warn  git {old} is too old {advice} or later"]),
        (enough, []),
    ):
        fake = f'[ "$3" = version ] && echo "git version {version}" && exit'
        box.program("git", f'#!/bin/sh\n{fake}\nexec {real} "$@"\n')
        assert [line for line in doctor(box).splitlines() if "too old" in line] == expected
