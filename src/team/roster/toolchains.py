"""How a project installs and tests itself in a fresh worktree, as its tracked files tell.

Nothing of the project is run to find out: it has not been approved yet.
"""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from team.host import git, programs, shell

_MOST_BYTES = 1_000_000
_PROBE_SECONDS = 10
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_PYTHON_LEAVES = ("__pycache__/", ".pytest_cache/", "/.venv/", "*.egg-info/")
_PYTEST_IN_VENV = ".venv/bin/python -m pytest"
_NO_PACKAGE = r"\s*(#|$|pytest(?![\w-]))"  # a requirement that asks for pytest at most
_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}


class Toolchain(NamedTuple):
    program: str  # that its lines need on the PATH
    setup: tuple[str, ...] = ()
    check: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()  # ignore patterns for what those lines make


class _Tracked:
    """The files that a fresh worktree has."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.names = set(filter(None, (git.ask(root, "ls-files", "-z") or "").split("\0")))

    def matching(self, *patterns: str) -> list[str]:
        return [name for each in patterns for name in sorted(self.names) if fnmatchcase(name, each)]

    def text(self, name: str) -> str:
        if name in self.names and (path := self.root / name).is_file():
            with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MOST_BYTES)
        return ""

    def data(self, name: str, loads: Callable[[str], Any]) -> Any:
        with suppress(ValueError, RecursionError):
            return loads(self.text(name))
        return None


def detect(root: Path) -> list[Toolchain]:
    """A Makefile's target counts only where no language has tests: it may need more setup."""
    files = _Tracked(root)
    found = [each for finder in (_python, _node, _rust, _go) for each in finder(files)]
    return found if any(each.check for each in found) else [*found, *_make(files)]


def env_files(root: Path) -> list[str]:
    """The ignored `.env` files, outside ignored folders."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = (git.ask(root, *listing) or "").split("\0")
    return [name for name in names if re.fullmatch(r"(\w[\w.-]*/)*\.env(\.[\w.-]+)?", name)]


def _python(files: _Tracked) -> Iterator[Toolchain]:
    tests = files.matching("test_*.py", "*/test_*.py", "*_test.py")
    pyproject = files.data("pyproject.toml", tomllib.loads)
    has_manifest = pyproject or "setup.py" in files.names or _requirement_files(files)
    if not (has_manifest or any(name.count("/") < 2 for name in tests)):
        return
    extra = _first_group(_table(pyproject, "project", "optional-dependencies"))
    program, setup = "python3", []
    if "uv.lock" in files.names and shell.find_program("uv"):
        flags = "--frozen" + (f" --extra {extra}" if extra else "")
        adding = "" if 'name = "pytest"' in files.text("uv.lock") else " --with pytest"
        program, setup = "uv", [f"uv sync {flags}"]
        check = f"uv run {flags}{adding} python -m pytest"
    elif _table(pyproject, "tool", "poetry") or "poetry.lock" in files.names:
        # It would install into a virtualenv that is active, or into one that outlives the worktree.
        setup = ["env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"]
        program, check = "poetry", _PYTEST_IN_VENV
    else:
        setup, check = _with_pip(files, pyproject, extra, tests)
    yield Toolchain(program, tuple(setup), (check,) if tests else (), _PYTHON_LEAVES)


def _with_pip(
    files: _Tracked, pyproject: Any, extra: str | None, tests: list[str]
) -> tuple[list[str], str]:
    """The setup and the check. A project that needs no package gets no virtualenv."""
    project, lists = _table(pyproject, "project"), _requirement_files(files)
    groups = _table(pyproject, "dependency-groups")
    grouped = _texts(groups.get(_first_group(groups)))
    declared = _texts(project.get("dependencies"))
    declared += _texts(_table(project, "optional-dependencies").get(extra))
    listed = [line for name in lists for line in files.text(name).splitlines()]
    is_computed = "setup.py" in files.names or "dependencies" in _texts(project.get("dynamic"))
    needs_nothing = all(re.match(_NO_PACKAGE, each) for each in (*grouped, *declared, *listed))
    path = "PYTHONPATH=src " if files.matching("src/*.py") else ""
    if needs_nothing and not is_computed and (runner := _own_runner(files, tests)):
        return [], path + runner
    if is_computed or _table(pyproject, "build-system"):
        declared, path = ["-e", f".[{extra}]" if extra else "."], ""
    wanted = [*(word for name in lists for word in ("-r", name)), *declared, *grouped, "pytest"]
    install = shlex.join([".venv/bin/pip", "install", "-q", *wanted])
    return ["python3 -m venv .venv", install], path + _PYTEST_IN_VENV


def _requirement_files(files: _Tracked) -> list[str]:
    for_tests = ((f"requirements[-_/]{g}.txt", f"{g}[-_]requirements.txt") for g in _TEST_GROUPS)
    return files.matching("requirements.txt", *(each for pair in for_tests for each in pair))


def _own_runner(files: _Tracked, tests: list[str]) -> str | None:
    """How this machine's Python can run the tests with nothing installed, if it can."""
    folders = {os.path.dirname(name) for name in tests}
    is_unittest = all(
        os.path.basename(name).startswith("test_")
        and "TestCase" in (text := files.text(name))
        and not re.search(r"(?m)^(def test|(import|from) pytest)", text)
        for name in tests
    )
    if is_unittest and len(folders) <= 1:
        folder = next(iter(folders), "")
        start = f" -s {shlex.quote(folder)}" if folder else ""
        top = " -t ." if f"{folder}/__init__.py" in files.names else ""
        return f"python3 -m unittest discover{start}{top}"
    python = shell.find_program("python3")
    if python is None or Path(python).parent.resolve().is_relative_to(files.root):
        return None
    probe = programs.run([python, "-c", "import pytest"], seconds=_PROBE_SECONDS, folder=Path("/"))
    # By its whole path, since a virtualenv is on the PATH only until its shell ends.
    return f"{shlex.quote(python)} -m pytest" if probe.status == 0 else None


def _node(files: _Tracked) -> Iterator[Toolchain]:
    if not (package := _table(files.data("package.json", json.loads))):
        return
    locked = (line for name, line in _NODE_INSTALLS.items() if name in files.names)
    install = next(locked, "npm install --no-package-lock")
    program = install.split()[0]
    needs = any(map(package.get, ("dependencies", "devDependencies", "workspaces")))
    script = str(_table(package, "scripts").get("test", ""))
    has_tests = bool(script) and "no test specified" not in script
    once = "CI=true " * ("react-scripts" in script)  # or it waits for changes
    check = f"{once}{program} {'run ' * (program == 'bun')}test"
    yield Toolchain(program, (install,) * needs, (check,) * has_tests, ("node_modules/",))


def _rust(files: _Tracked) -> Iterator[Toolchain]:
    if "Cargo.toml" in files.names:
        lock = () if "Cargo.lock" in files.names else ("/Cargo.lock",)
        yield Toolchain("cargo", check=("cargo test",), leaves=("/target/", *lock))


def _go(files: _Tracked) -> Iterator[Toolchain]:
    if "go.mod" in files.names:
        yield Toolchain("go", check=("go test ./...",))


def _make(files: _Tracked) -> Iterator[Toolchain]:
    rules = "\n".join(map(files.text, ("GNUmakefile", "makefile", "Makefile")))
    for target in ("test", "check"):
        if re.search(rf"(?m)^{target} *:(?!:?=)", rules):
            yield Toolchain("make", check=(f"make {target}",))
            return


def _table(data: Any, *keys: str) -> dict[Any, Any]:
    """The map under `keys`, or an empty one: a manifest may hold anything."""
    if not isinstance(data, dict):
        return {}
    return _table(data.get(keys[0]), *keys[1:]) if keys else data


def _texts(items: Any) -> list[str]:
    return [each for each in items if isinstance(each, str)] if isinstance(items, list) else []


def _first_group(groups: dict[str, Any]) -> str | None:
    return next((name for name in _TEST_GROUPS if name in groups), None)
