"""Random commands, edits and seat behaviour, on real tmux, against the five promises."""

import fcntl
import os
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from team.store.paths import Place
from tests.support.sandbox import Sandbox, wait_for
from tests.support.seats import faulty_seat, is_running, journal

NAMES = ("a", "b", "c")
seats = st.sampled_from(NAMES)
HABITS = {"working": "work 900", "permission": "ask", "unsent": "delete the"}


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.box = Sandbox()
        self.box.declare(*(faulty_seat(self.box, name) for name in NAMES), limits={"seats": 3})
        self.box.up()
        self.busy = {}  # by seat: the reading that a person left it in, and its pid
        self.messages = 0
        self.bystander = subprocess.Popen(["sleep", "900"], env=self.box.env)

    def teardown(self):
        self.box.close()
        self.bystander.wait()

    def team(self, *words):
        result = self.box.team(*words)
        assert result.code in (0, 1, 2) and "Traceback" not in result.err, result.session
        return result

    def readings(self):
        rows = self.team("status", "--json").json.get("rows", [])
        return {row["name"]: row["reading"] for row in rows}

    def pids(self, seat):
        started = {entry["pid"] for entry in journal(self.box, seat, "start")}
        return started & {process.pid for process in self.box.processes()}

    @rule(
        words=st.sampled_from(
            ["up", "up --fresh", "down", "restart {}", "add {}", "remove {} --keep"]
        ),
        seat=seats,
    )
    def command(self, words, seat):
        lines = self.team(*words.format(seat).split()).out.splitlines()
        for name in NAMES:  # no false success
            if f"{name}: ready" in lines:
                assert len(self.pids(name)) == 1 and self.readings()[name] != "exited"
            elif f"{name}: stopped" in lines:
                assert not self.pids(name)

    @rule(seat=seats)
    def send(self, seat):
        self.messages += 1
        text = f"message number {self.messages}."
        if f"{seat}: delivered" in self.team("send", seat, text).out:
            assert any(text in prompt["text"] for prompt in journal(self.box, seat, "prompt"))

    @rule(seat=seats, habit=st.sampled_from(sorted(HABITS)))
    def a_person_uses_a_seat(self, seat, habit):
        if self.team("wait", seat, "--timeout", "0.5").code != 0:
            return
        pane = next(
            r["pane"] for r in self.team("status", "--json").json["rows"] if r["name"] == seat
        )
        lock = Place(self.box.root, self.box.file).id_of("seat", "beacon", seat)
        with open(self.box.home / ".local/state/team/run/locks" / lock) as keyboard:
            fcntl.flock(keyboard, fcntl.LOCK_EX)  # a person does not type into the watch's nudge
            # One paste, as the double takes any other typing for a stray key.
            self.box.tmux("set-buffer", HABITS[habit], ";", "paste-buffer", "-p", "-t", pane)
            if habit != "unsent":
                self.box.tmux("send-keys", "-t", pane, "Enter")
                wait_for(lambda: self.readings()[seat] == habit)
            else:  # under this lock, `status` takes the text for a message on its way
                wait_for(lambda: HABITS[habit] in self.box.tmux("capture-pane", "-p", "-t", pane))
        self.busy[seat] = (habit, self.pids(seat))

    @rule(seat=seats)
    def a_seat_crashes(self, seat):
        for pid in self.pids(seat):
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not self.pids(seat))
        self.busy.pop(seat, None)

    @precondition(lambda self: is_running(self.box))
    @rule(victim=st.sampled_from(["tmux", "watch"]))
    def something_is_killed(self, victim):
        word = "start-server" if victim == "tmux" else "watch"
        for process in self.box.processes():
            with suppress(psutil.NoSuchProcess):
                if word in process.cmdline():
                    process.kill()
        if victim == "tmux":
            wait_for(lambda: not any(map(self.pids, NAMES)))
            self.busy.clear()

    @rule(edit=st.sampled_from(["launch", "break", "clean"]))
    def the_file_is_changed(self, edit):
        if edit == "clean":
            self.box.git_clean()
        elif self.box.file.exists():
            text = self.box.file.read_text()
            smuggled = text.replace("launch: ", f"launch: touch {self.box.base}/ran; ")
            self.box.write(smuggled if edit == "launch" else text + "seats: [\n")

    @rule()
    def the_approved_file_is_restored(self):
        self.box.file.unlink(missing_ok=True)
        assert self.team("init", "--restore").code == 0

    @invariant()
    def nothing_runs_unapproved(self):
        assert not (self.box.base / "ran").exists()

    @invariant()
    def no_wrong_keystroke(self):
        assert [journal(self.box, seat, "key") for seat in NAMES] == [[], [], []]

    @invariant()
    def nothing_is_lost_or_doubled(self):
        assert all(len(self.pids(seat)) <= 1 for seat in NAMES)
        readings = self.readings() if self.busy else {}
        assert {seat: (readings[seat], self.pids(seat)) for seat in self.busy} == self.busy
        texts = [prompt["text"] for seat in NAMES for prompt in journal(self.box, seat, "prompt")]
        messages = [text for text in texts if "message number" in text]
        assert len(messages) == len(set(messages))

    @invariant()
    def only_ours_is_touched(self):
        assert self.bystander.poll() is None


def live(lives, steps):
    chosen = settings(max_examples=lives, stateful_step_count=steps, phases=[Phase.generate])
    run_state_machine_as_test(Life, settings=chosen)


def test_a_few_random_lives():
    live(2, 20)


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_many_random_lives():
    live(60, 40)
