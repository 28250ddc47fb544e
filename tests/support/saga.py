"""Saga's stores in a scratch folder, built from the recipes in `fixtures/audit-cases`.

A recipe's strings may hold `{base}`, `{repo}`, `{common}`, `{lease}`, `{audit}` and `{home}`.
"""

import hashlib
import io
import json
import os
import shutil
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from team.audit.main import main
from tests.support.sandbox import Result

CASES = Path(__file__).parents[1] / "fixtures/audit-cases"


def canon(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def sha(data):
    return hashlib.sha256(data if isinstance(data, bytes) else canon(data).encode()).hexdigest()


def chained(*facts):
    lines, head = [], ""
    for fact in facts:
        body = {"schema": "run_fact.v1", "prev_hash": head} | fact
        head = sha(body)
        lines.append(canon(body | {"this_hash": head}) + "\n")
    return "".join(lines)


def findings(report):
    return [(found["classification"], found["subject_id"]) for found in report["findings"]]


def fingerprint(folder):
    """Changes with any write below `folder`."""
    statuses = {path: path.lstat() for path in (folder, *folder.rglob("*"))}
    return {path: (status.st_ino, status.st_ctime_ns) for path, status in statuses.items()}


class Fleet:
    def __init__(self, base):
        self.base = base.resolve()
        self.repo, self.lease, self.audit, self.home = folders = [
            self.base / name for name in ("repo", "lease", "audit", "home")
        ]
        self.common = self.repo / ".git"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self.env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(self.base.parent)}
        for folder in folders:
            folder.mkdir()
        self.git("init", "--template=")
        self.git("-c", "user.name=Dev", "-c", "user.email=d@example.com", *_EMPTY_COMMIT)

    def git(self, *words):
        command = ["git", *map(str, words)]
        subprocess.run(command, cwd=self.repo, env=self.env, check=True, capture_output=True)

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_bytes_of(content))
        return path

    def load(self, name):
        """Build a case's stores, and return the case with its placeholders filled."""
        text = (CASES / f"{name}.json").read_text(encoding="utf-8")
        for place in ("base", "repo", "common", "lease", "audit", "home"):
            text = text.replace(f"{{{place}}}", json.dumps(str(getattr(self, place)))[1:-1])
        case = json.loads(text)
        for step, perform in {
            "worktrees": lambda path: self.git("worktree", "add", "--detach", path),
            "remove": shutil.rmtree,
            "dirs": lambda path: path.mkdir(exist_ok=True),
            "fifos": os.mkfifo,
            "files": lambda path: self.write(path, case["setup"]["files"][str(path)]),
            "symlinks": lambda path: path.symlink_to(case["setup"]["symlinks"][str(path)]),
        }.items():
            for path in map(Path, case["setup"].get(step, [])):
                path.parent.mkdir(parents=True, exist_ok=True)
                perform(path)
        return case

    def doctor(self, *words, form="json", flags=None, env=None, cwd=None):
        """Run `fleet-doctor` in this process. A flag set to None is left out."""
        usual = {"--repo-root": self.repo, "--lease-store": self.lease, "--audit-store": self.audit}
        given = [f"{flag}={path}" for flag, path in (usual | (flags or {})).items() if path]
        out, err = io.TextIOWrapper(io.BytesIO()), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.env | (env or {}), clear=True),
            chdir(cwd or self.base),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = main([*given, "--format", form, *words])
        return Result(out.buffer.getvalue().decode(), err.getvalue(), code)


_EMPTY_COMMIT = ("commit", "--allow-empty", "--message", "Start")


def _bytes_of(content):
    match content:
        case str():
            return content.encode()
        case list():
            return b"".join(map(_bytes_of, content))
        case {"hex": digits}:
            return bytes.fromhex(digits)
        case {"repeat": text, "times": times}:
            return "".join(text.replace("{n}", str(n)) for n in range(times)).encode()
    return canon(content).encode()
