"""A sandbox's project with worktrees and a remote, driven in this process where speed matters."""

import os
from pathlib import Path

import yaml

from team.authority.caller import OWNER
from team.catalog import VERBS
from team.commands.invoke import invoke
from team.console import Console
from team.project import Project
from team.roster.find import find
from tests.support.sandbox import practice_seat

WORKSPACE = {"mode": "worktree", "path": "../worktrees/{repo}/{task}", "base": "main"}


class Approver(Console):
    can_ask = True

    def ask(self, prompt):
        return "2"


class Repo:
    """`main` has a README and ignores `.env` and `build/`; with `remote`, it tracks `origin`."""

    def __init__(self, box, monkeypatch, *, remote=True):
        self.box, self.root, self.git = box, box.root, box.git
        for name, value in box.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(box.root)
        self.write(self.root / ".gitignore", ".env\nbuild/\n.agents/\n")
        self.commit(self.root, "README.md", "".join(f"line {n}\n" for n in range(20)))
        self.origin = box.base / "origin.git"
        if remote:
            self.git("init", "-q", "--bare", "-b", "main", self.origin)
            self.git("remote", "add", "origin", self.origin)
            self.git("push", "-q", "-u", "origin", "main")
        self.declare()

    def declare(self, workspace=None, *, approve=True, **sections):
        team = {
            "format": 1,
            "project": "beacon",
            "coordinator": "lead",
            "operator": "lead",
            "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees/beacon"],
            "workspace": WORKSPACE | (workspace or {}),
            "seats": [practice_seat("lead"), practice_seat("alice")],
        }
        self.box.write(yaml.safe_dump(team | sections))
        if approve:
            invoke(VERBS["approve"], {}, Approver(), OWNER)

    @property
    def project(self):
        return Project(find(None))

    @property
    def records(self):
        return self.project.state["sessions"].get("beacon", {}).get("worktrees", {})

    def call(self, verb, task=None, **options):
        return invoke(VERBS[f"worktree {verb}"], {"task": task, **options}, Console(), OWNER)

    def new(self, task, **options):
        self.call("new", task, **options)
        return self.folder(task)

    def folder(self, task):
        return self.box.home / "Code/worktrees/beacon" / task

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def commit(self, folder, name, text=None):
        self.write(folder / name, text or f"{name}\n")
        self.git("add", "-A", cwd=folder)
        self.git("commit", "-q", "-m", f"Write {name}", cwd=folder)
        return self.git("rev-parse", "HEAD", cwd=folder).strip()

    def land(self, branch, how="merge"):
        """Put `branch` on main as a forge would, after main has moved on."""
        self.commit(self.root, f"before-{branch}")
        if how == "merge":
            self.git("merge", "-q", "--no-edit", branch)
        elif how == "squash":
            self.git("merge", "-q", "--squash", branch)
            self.git("commit", "-q", "-m", f"Squash {branch}")
        else:
            self.git("cherry-pick", f"main..{branch}")
        if self.origin.exists():
            self.git("push", "-q", "origin", "main")

    def age(self, folder):
        """As if nobody had touched its files for years."""
        for parent, _, files in os.walk(folder):
            for name in files:
                os.utime(Path(parent, name), (1e9, 1e9), follow_symlinks=False)

    def rescued(self):
        """The text of each rescued file, by its path in the worktree."""
        return {
            str(path.relative_to(each.path)): path.read_text(errors="replace")
            for each in self.call("list").rescued
            for path in each.path.rglob("*")
            if path.is_file()
        }
