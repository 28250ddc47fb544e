import json

import pytest

from team.roster import toolchains
from tests.support.sandbox import BIN

UNITTEST = "import unittest\nclass T(unittest.TestCase): ...\n"
PYTEST = "def test_it(): ...\n"
PROJECT = "[project]\nname = 'x'\n"
BUILT = f"build-system.requires = []\n{PROJECT}"
VENV, IN_VENV = "python3 -m venv .venv", ".venv/bin/python -m pytest"
POETRY = "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
NEEDS = {"dependencies": {"a": "1"}}


def package(test, **more):
    return {"package.json": json.dumps({"scripts": {"test": test}, **more})}


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        ({"README.md": ""}, [], []),
        ({"test_a.py": UNITTEST}, [], ["python3 -m unittest discover"]),
        (
            {"pyproject.toml": PROJECT, "src/x/a.py": "", "tests/test_a.py": UNITTEST},
            [],
            ["PYTHONPATH=src python3 -m unittest discover -s tests"],
        ),
        (
            {"requirements.txt": "rich\n", "requirements-dev.txt": "", "test_a.py": UNITTEST},
            [VENV, ".venv/bin/pip install -q -r requirements.txt -r requirements-dev.txt pytest"],
            [IN_VENV],
        ),
        (
            {"pyproject.toml": f"{PROJECT}optional-dependencies.dev = ['x']", "test_a.py": PYTEST},
            [VENV, ".venv/bin/pip install -q x pytest"],
            [IN_VENV],
        ),
        (
            {"pyproject.toml": f"{BUILT}optional-dependencies.dev = ['x']", "test_a.py": PYTEST},
            [VENV, ".venv/bin/pip install -q -e '.[dev]' pytest"],
            [IN_VENV],
        ),
        ({"requirements.txt": "pytest>=8", "test_a.py": PYTEST}, [], [f"{BIN}/python3 -m pytest"]),
        (
            {"pyproject.toml": PROJECT, "uv.lock": 'name = "pytest"', "test_a.py": PYTEST},
            ["uv sync --frozen"],
            ["uv run --frozen python -m pytest"],
        ),
        ({"pyproject.toml": "[tool.poetry]\nname = 'x'", "test_a.py": PYTEST}, [POETRY], [IN_VENV]),
        ({"pyproject.toml": PROJECT, "poetry.lock": "", "test_a.py": PYTEST}, [POETRY], [IN_VENV]),
        ({"pyproject.toml": PROJECT, "poetry.lock": ""}, [POETRY], []),
        (package("node --test"), [], ["npm test"]),
        (
            package("jest", devDependencies={"a": "1"}),
            ["npm install --no-package-lock"],
            ["npm test"],
        ),
        (
            package("x", dependencies={"a": "1"}) | {"package-lock.json": ""},
            ["npm ci"],
            ["npm test"],
        ),
        (package("x") | {"pnpm-lock.yaml": ""}, [], ["pnpm test"]),
        (
            package("x", **NEEDS) | {"yarn.lock": ""},
            ["yarn install --frozen-lockfile"],
            ["yarn test"],
        ),
        # `bun test` would run Bun's own runner, and not the script.
        (
            package("x", **NEEDS) | {"bun.lock": ""},
            ["bun install --frozen-lockfile"],
            ["bun run test"],
        ),
        (package("x") | {"bun.lockb": "", "package-lock.json": ""}, [], ["bun run test"]),
        (package('echo "Error: no test specified" && exit 1'), [], []),
        ({"package.json": "[", "pyproject.toml": "project = 1\n["}, [], []),
        (
            {"Cargo.toml": "", "go.mod": "", "Makefile": "test:"},
            [],
            ["cargo test", "go test ./..."],
        ),
        ({"Makefile": "test := 1\r\ncheck: all\r\n"}, [], ["make check"]),
    ],
)
def test_what_a_project_runs(box, monkeypatch, files, setup, check):
    box.program("uv", "")
    monkeypatch.setenv("PATH", box.env["PATH"])
    for name, text in files.items():
        (box.root / name).parent.mkdir(parents=True, exist_ok=True)
        (box.root / name).write_text(text)
    assert toolchains.detect(box.root) == []  # a fresh worktree has no untracked file
    box.git("add", "-A")
    found = toolchains.detect(box.root)
    assert [line for each in found for line in each.setup] == setup
    assert [line for each in found for line in each.check] == check
