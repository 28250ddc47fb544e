"""Seeded random lives of a team with tasks and a far host, on the fake hosts, against the promises.

The test does the seats' work. At the end all is mended, and every task that is left must land.
"""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from team.clones import lending, retrieval
from team.clones.local import LocalClones
from team.errors import TeamError
from team.host.clones import Clones
from team.mail.mailbag import Mailbag
from team.tasks import board, model
from tests.budgets.test_caps import spend, used
from tests.support.faulty_agent import journal_of
from tests.support.link import Link
from tests.support.mishaps import HOWS, Mishap
from tests.watch.test_dispatch import Team

SEATS = ("lead", "ann", "far", "rita")
# The fake box leaves these out. With them, the far host has a real clone.
CLONING = [
    (lending, "for_launch", lending.for_launch),
    (retrieval, "before_stop", retrieval.before_stop),
    (retrieval, "compare", retrieval.compare),
]


class Life(Team):
    def __init__(self, fake, seed):
        super().__init__(fake)
        self.dice = random.Random(seed)
        self.host = fake.add_host("big", "far")
        self.host.clones = Link(LocalClones(fake.base / "clones"), self.host, Clones)
        self.review = self.dice.choice(["owner", "reviewer", "none"])
        landing = {"review": self.review, "check": ["true"]}
        self.up("ann", "far", self.seat("rita", role="reviewer"), landing=landing)
        self.files = {}  # by name: the task that each was written for
        self.accepted = set()
        self.tokens = self.steps = 0

    def step(self):
        self.steps += 1
        weights = {
            self.add_a_task: 4,
            self.work: 8,
            self.judge: 5,
            self.drop_or_retry: 2,
            self.ask_and_answer: 2,
            self.use_tokens: 1,
            self.commit_on_main: 1,
            self.crash: 1,
            self.cut_or_mend_the_link: 1,
            self.start_or_stop: 2,
        }
        (action,) = self.dice.choices(list(weights), weights.values())
        print(self.steps, action.__name__, {task.name: task.state for task in self.tasks()})
        action()
        self.box.wait(self.dice.choice([0, 0.5, 2, 6]))
        self.check()

    def tasks(self, *states):
        return board.in_states(self.box.place, *states or model.STATES)

    def one_of(self, items):
        return self.dice.sample(list(items), min(1, len(items)))

    def command(self, *words):
        """The owner's. Now and then it is killed, or meets a full disk."""
        effect = self.dice.randint(1, 25) if self.dice.random() < 0.25 else 10**6
        how = self.dice.choice(HOWS)
        result = Mishap(self.box, how, effect).run(lambda: self.box.team(*words))
        print("  team", *words, how, effect, result and result.session)
        return result

    def as_seat(self, seat, verb, /, **options):
        with suppress(TeamError):
            return self.call(seat, verb, **options)

    def up_seats(self):
        """Those that could make a call now."""
        records = self.box.state["sessions"].get("beacon", {}).get("seats", {})
        machines = self.box.machines
        return [
            name
            for name, record in records.items()
            if (machine := machines[record.get("host")]).answers
            if any(pane.id == record.get("pane") for pane in machine.host("beacon").mux.live)
        ]

    # The steps

    def add_a_task(self):
        earlier = [f"--after={it.name}" for it in self.one_of(self.tasks(*model.OPEN))]
        flags = self.dice.choice([[], [], earlier, ["--seat=far"]])
        self.command("task", "add", f"t{self.steps}", *flags)

    def work(self):
        for task in self.one_of(self.at_work()):
            self.write(task)
            if self.dice.random() < 0.7:
                self.as_seat(task.seat, "task done", task=None)

    def at_work(self):
        here = self.up_seats()
        folders = {seat: Path(self.box.pane(seat).launch.folder).name for seat in here}
        return [task for task in self.tasks("working") if folders.get(task.seat) == task.name]

    def write(self, task):
        name = f"{task.name}-{len(self.files)}"
        (Path(self.box.pane(task.seat).launch.folder) / name).write_text(name)
        self.files[name] = task.name

    def judge(self):
        for task in self.one_of(self.tasks("review")):
            if self.dice.random() < 0.3:
                self.command("task", "reject", task.name, "Again.")
                continue
            self.accepted.add(task.head)
            if task.reviewer in self.up_seats():
                self.as_seat(task.reviewer, "task accept", task=task.name)
            else:
                self.command("task", "accept", task.name)

    def drop_or_retry(self):
        for task in self.one_of(self.tasks(*model.OPEN, "dropped")):
            self.command(
                "task", "retry" if task.state in ("blocked", "dropped") else "drop", task.name
            )

    def ask_and_answer(self):
        for seat in self.one_of(self.up_seats()):
            self.as_seat(seat, "send", seat=["owner"], words="Which?")
        for message in self.one_of(Mailbag(self.box.place, "beacon").unanswered()):
            self.command("send", message.sender, "--reply", message.id, f"answer {message.id}")

    def use_tokens(self):
        for seat in self.one_of(self.up_seats()):
            spend(self.box, seat, 7)
            self.tokens += 7

    def commit_on_main(self):
        self.box.git("commit", "-q", "--allow-empty", "-m", f"Step {self.steps}")

    def crash(self):
        for seat in self.one_of(self.up_seats()):
            self.box.crash(seat)

    def cut_or_mend_the_link(self):
        self.host.answers = not self.host.answers

    def start_or_stop(self):
        self.command(*self.dice.choice(["up", "up", "up", "down", "land"]).split())

    # The promises

    def on_main(self):
        return set(self.box.git("ls-tree", "--name-only", "main").split())

    def check(self):
        for machine in self.box.machines.values():
            labels = [pane.launch.label for pane in machine.host("beacon").mux.live]
            assert len(labels) == len(set(labels))
        for seat in SEATS:
            assert journal_of(self.box.base / seat, "key") == []
            answers = [text.split("answer ")[-1][:10] for text in self.prompts(seat, "\nanswer ")]
            assert len(answers) == len(set(answers))
        tasks = {task.name: task for task in self.tasks()}
        holders = [task.holder for task in tasks.values() if task.holder]
        assert len(holders) == len(set(holders))
        landed = {name for name, task in tasks.items() if task.state == "landed"}
        for name in landed:
            assert self.review == "none" or tasks[name].head in self.accepted
            assert landed >= set(tasks[name].after)
        on_main = self.on_main()
        assert {name for name, task in self.files.items() if task in landed} <= on_main
        assert all(tasks[self.files[name]].state in ("landed", "queued") for name in on_main)

    def finish_everything(self):
        self.host.answers = True
        for _ in range(40):
            if len(self.tasks("landed")) == len(self.tasks()):
                return
            self.box.team("up")
            for task in self.tasks("dropped", "blocked"):
                self.box.team("task", "retry", task.name)
            for task in self.at_work():
                self.write(task)
                self.as_seat(task.seat, "task done", task=None)
            for task in self.tasks("review"):
                self.accepted.add(task.head)
                self.box.team("task", "accept", task.name)
            self.box.wait(2)
            self.check()
        pytest.fail(self.do("task", "list") + self.box.team("status").out + self.box.log[-3000:])


def live(fake, monkeypatch, seed, steps):
    for original in CLONING:
        monkeypatch.setattr(*original)
    life = Life(fake, seed)
    for _ in range(steps):
        life.step()
    life.finish_everything()
    life.do("up")
    fake.wait(15)
    life.do("down")
    life.do("land")
    assert sum(tokens for tokens, _ in used(fake).values()) == life.tokens
    assert not fake.living and all(task.is_tidy for task in life.tasks())
    life.do("audit")


def test_a_short_life(fake, monkeypatch):
    live(fake, monkeypatch, 0, 12)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("seed", range(1, 31))
def test_a_long_life(fake, monkeypatch, seed):
    live(fake, monkeypatch, seed, 50)
