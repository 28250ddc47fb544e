"""A project with a task board, driven in this process. The test does the seats' work."""

import subprocess

from team.authority.caller import OWNER, Caller
from team.catalog import VERBS
from team.commands.invoke import invoke
from team.console import Console
from team.store import ledger
from team.tasks import board, review, work
from tests.support.repos import Repo
from tests.support.sandbox import practice_seat

SIGNATURE = "Agent: Practice 1 · implementer"
TASK_TEAM = {
    "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"],
    "workspace": {"path": "../tasks/{task}", "base": "main"},
}
SEATS = [
    practice_seat("lead", role="lead"),
    practice_seat("alice"),
    practice_seat("bob"),
    practice_seat("rita", role="reviewer"),
]


class Board(Repo):
    """Its check fails while a file `bad*` exists, and notes each commit that it is run on."""

    def __init__(self, box, monkeypatch, *, remote=False):
        self.check_log = box.base / "checked"
        self.check_log.touch()
        super().__init__(box, monkeypatch, remote=remote)

    def declare(self, workspace=None, landing=None, **sections):
        check = [f"git rev-parse HEAD >> {self.check_log}", "! ls bad* 2>/dev/null"]
        sections = {"seats": SEATS, "landing": {"check": check} | (landing or {})} | sections
        super().declare(workspace, approve=False, **sections)
        console = Console()
        console.ask = lambda prompt: str(len(sections["seats"]))
        invoke(VERBS["approve"], {}, console, OWNER)
        self.approval_text = "\n".join(console.notes)

    def run(self, verb, task=None, *, by=None, **options):
        """`team task <verb>`, as the owner or as the seat `by`."""
        caller = Caller("coordinator" if by == "lead" else "seat", by) if by else OWNER
        return invoke(VERBS[f"task {verb}"], {"task": task, **options}, Console(), caller)

    def add(self, name, **options):
        return self.run("add", title=f"Do {name}", name=name, **options).task

    def __getitem__(self, name):
        return board.get(self.project.place, name)

    @property
    def states(self):
        return {row.name: row.state for row in board.rows(self.project.place)}

    def claim(self, seat):
        return review.claim(self.project, self.project.team.seats[seat])

    def start(self, seat="alice"):
        """Claim the seat's next task, and make its worktree ready."""
        return work.prepare(self.project, self.claim(seat), Console())

    def finish(self, name, files, seat="alice", **options):
        """A new task, which the seat has handed in."""
        self.add(name, seat=seat, **options)
        folder = self.start(seat).folder
        for path, text in files.items():
            self.write(folder / path, text)
        return self.run("done", by=seat).task

    def branch(self, name, files, start="main"):
        """A branch with one commit, made without a checkout."""
        changes = "".join(
            f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
            for path, text in files.items()
        )
        stream = f"commit refs/heads/{name}\ncommitter Dev <dev@example.com> now\n"
        stream += f"data {len(name)}\n{name}\nfrom {self.tip(start)}\n{changes}"
        command = ["git", "fast-import", "--quiet", "--date-format=now"]
        subprocess.run(command, input=stream.encode(), cwd=self.root, env=self.box.env, check=True)

    def queue(self, name, files=None, **options):
        """A task that is brought in on a branch, and accepted."""
        self.branch(name, files or {name: f"{name}\n"})
        self.add(name, branch=name, **options)
        return self.run("accept", name).task

    def land(self):
        return invoke(VERBS["land"], {}, Console(), OWNER)

    def tip(self, name="main", cwd=None):
        return self.git("rev-parse", name, cwd=cwd).strip()

    def files(self, name="main"):
        return set(self.git("ls-tree", "-r", "--name-only", name).split()) - {
            ".gitignore",
            "README.md",
        }

    @property
    def checked(self):
        return self.check_log.read_text().split()

    @property
    def facts(self):
        """The committed ones: a write that was cut short may have left other lines."""
        return ledger.facts_since(self.project.place, 0)[0]

    def events(self, name):
        return [fact["event"] for fact in self.facts if fact.get("task_name") == name]

    def findings(self):
        scan = invoke(VERBS["audit"], {}, Console(), OWNER)
        return [(each.classification, each.subject_id) for each in scan.findings]
