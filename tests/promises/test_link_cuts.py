"""The link to a real SSH host is cut at seeded points: no late or doubled key, no doubled seat,
and no lost commit.

A cut falls after a seeded number of the pieces of data that the same step took when it was not cut.
"""

import random
import re
import time
from contextlib import suppress

import psutil
import pytest

from team.host.far.client import KEY_SECONDS
from tests.support import mail
from tests.support.audits import assert_clean
from tests.support.faulty_agent import journal_of, launch_line
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

# In seconds: a blink, past a key's deadline, and past ssh's patience.
HOLDS = [0.3, 0.3, 1, 3.5, 3.5, 9]
ONE_WAY_SECONDS = 1


class Trial:
    """`ada` and the task seat `bob` are on the host. In each cut, ada's folder gets a commit."""

    def __init__(self, box, lab, seed, *, is_watched):
        self.box, self.host, self.dice = box, lab.add("big"), random.Random(seed)
        self.journal, self.keys = self.host.base / "journal", self.host.base / "keys"
        self.keys.touch()
        self.is_watched, self.span, self.cuts, self.commits = is_watched, None, 0, []
        self.steps = self.goal = 0
        line = launch_line("--journal", self.journal, "--keys", self.keys)
        box.up(
            practice_seat("lead", mode="shared"),
            practice_seat("ada", mode="shared", host="big", launch=line),
            practice_seat("bob", mode="task", host="big", launch=launch_line("--keys", self.keys)),
            hosts=lab.declared,
            landing={"review": "none", "check": ["true"]},
            **TASK_TEAM,
        )
        self.folder = journal_of(self.journal, "start")[0]["folder"]
        wait_for(lambda: mail.watch_is_up(box))
        if not is_watched:
            mail.kill_watch(box)

    def command(self, *words):
        running = self.box.start(*words)
        self.cut_during(lambda: running.has_ended)
        result = running.wait()
        assert result.code in (0, 1, 2) and "Traceback" not in result.err, result.session
        return result

    def cut_during(self, has_ended):
        """The first step is not cut, and gives the measure. A later one may end before its cut."""
        if self.span is None:
            before = self.host.pieces
            wait_for(has_ended, 120)
            self.span = self.host.pieces - before
            return
        self.host.cut_after(self.dice.randrange(self.span))
        wait_for(lambda: self.host.is_cut or has_ended(), 120)
        if not self.host.is_cut:
            self.host.heal()
            return
        self.cuts += 1
        self._commit()
        if self.dice.random() < 0.3:
            self.host.drop()
        if self.is_watched:
            self._heal_after(self.dice.choice(HOLDS))
        else:
            self._heal_after_the_command(has_ended)

    def _heal_after(self, seconds):
        """The watch types again as soon as it hears the host, so the link first heals one way.

        Any key that comes meanwhile was chosen by a screen from before the cut. It is late if the
        cut has outlasted a key's deadline.
        """
        time.sleep(seconds)
        if seconds > KEY_SECONDS:
            before = self.keys.read_text()
            self.host.heal_inward()
            time.sleep(ONE_WAY_SECONDS)
            assert self.keys.read_text() == before, "a late key"
        self.host.heal()

    def _heal_after_the_command(self, has_ended):
        """With no watch, nobody is left to type, so any key that comes now is a late one."""
        wait_for(has_ended, 120)
        before = self._screen(), self.keys.read_text()
        self.host.heal()
        wait_for(lambda: not self._running("team.host.far.server"), 60)
        assert (self._screen(), self.keys.read_text()) == before, "a late key"

    def _commit(self):
        rewrites = ["--amend"] * bool(self.commits and self.dice.random() < 0.3)
        message = f"Cut {self.cuts}"
        self.box.git("commit", "-q", "--allow-empty", *rewrites, "-m", message, cwd=self.folder)
        self.commits.append(self.box.git("rev-parse", "HEAD", cwd=self.folder).strip())

    def _screen(self):
        return self.host.tmux("capture-pane", "-p", "-t", self.box.record("ada")["pane"])

    def _running(self, word):
        found = []
        for process in self.host.processes():
            with suppress(psutil.Error):
                found += [process] * (word in process.cmdline())
        return found

    def until(self, reading):
        wait_for(lambda: self.box.reading("ada") == reading, 120)

    def launch(self, number):
        if self.command("restart", "ada").code:
            wait_for(lambda: not self.box.team("restart", "ada").code or self._comes_up(), 180)
        starts = [entry["pid"] for entry in journal_of(self.journal, "start")]
        writers = [entry["pid"] for entry in journal_of(self.journal)]
        assert writers == sorted(writers, key=starts.index), "two launches lived at once"
        assert len(self._running(str(self.journal))) == 1

    def _comes_up(self):
        """A seat that was stopped and not launched again is one for `up`."""
        return not self._running(str(self.journal)) and self.box.team("up").code == 0

    def mail(self, number):
        text = f"message {number}."

        def arrivals():
            return sum(each["text"].count(text) for each in journal_of(self.journal, "prompt"))

        def is_settled():
            """The owner is told of a message of which `team` can't know whether it arrived."""
            return arrivals() or self.box.log.count("uncertain") > uncertain

        uncertain = self.box.log.count("uncertain")
        is_accepted = self.command("send", "ada", text).code == 0
        if not (self.is_watched or arrivals()):  # the next sender carries what is left
            wait_for(lambda: self.box.team("send", "ada", "next").code == 0, 120)
        if is_accepted:
            wait_for(is_settled, 120)
        texts = re.findall(r"message \d+\.", str(journal_of(self.journal, "prompt")))
        assert len(texts) == len(set(texts)) and not journal_of(self.journal, "key")

    def answer(self, number):
        def keys():
            return len(journal_of(self.journal, "key"))

        def is_answered():
            return keys() > before or not self.box.team(*words).code

        before = keys()
        wait_for(lambda: self.box.team("send", "ada", "ask").code == 0, 120)
        words = ("answer", "ada", "allow", "--request", wait_for(self._request, 120))
        assert self.command(*words).code or keys() > before
        wait_for(is_answered, 120)
        assert keys() == before + 1

    def _request(self):
        rows = self.box.team("status", "--json").json["rows"]
        return (next(row for row in rows if row["name"] == "ada").get("request") or {}).get("id")

    def landing(self, number):
        name, top = f"task-{number}", self.host.home / ".local/state/team/clones/beacon"

        def is_over():
            assert f"{name} is blocked" not in self.box.log, self.box.log
            return f"{name}: landed as" in self.box.log

        self.box.team("task", "add", f"write {name} text", "--name", name)
        deadline = time.monotonic() + 600
        while not is_over():  # it takes long enough for several cuts
            assert time.monotonic() < deadline, self.box.log
            self.cut_during(is_over)
            if self.cuts >= self.goal:
                wait_for(is_over, 180)
        assert self.box.git("log", "--format=%s", "main", "--", name) == f"write {name} text\n"
        assert sum(works_in(it, top / "tasks") for it in self._running(str(self.keys))) <= 1

    def finish(self):
        self.until("idle")
        wait_for(lambda: self.box.team("down", "--wait").code == 0, 120)
        at_home = self.box.git("rev-list", "--all").split()
        assert set(self.commits) <= set(at_home)
        assert_clean(self.box)


def works_in(process, folder):
    with suppress(psutil.Error):
        return process.cwd().startswith(str(folder))
    return False


# Each with whether a watch runs.
STEPS = [("landing", True), ("mail", True), ("launch", True), ("answer", True)]
STEPS += [("landing", True), ("answer", False), ("launch", True), ("mail", False)]


def run(box, lab, seed, steps, is_watched, cuts):
    trial = Trial(box, lab, seed, is_watched=is_watched)
    for step in steps:
        trial.goal, trial.span = trial.cuts + cuts, None
        while trial.cuts < trial.goal:
            trial.steps += 1
            getattr(trial, step)(trial.steps)
    trial.finish()


@pytest.mark.timeout(600)
def test_one_cut_in_each_kind_of_step(box, lab):
    run(box, lab, 100, ["launch", "mail", "answer", "landing"], True, cuts=1)


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("seed", "case"), list(enumerate(STEPS)))
def test_two_hundred_cuts(box, lab, seed, case):
    step, is_watched = case
    run(box, lab, seed, [step], is_watched, cuts=25)
