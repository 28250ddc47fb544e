"""A format 2 team file and a task's brief, in the ways that editors save them."""

import pytest

from team.roster.load import parse
from team.store.paths import Place

TEAM = """\
# L'équipe 🙂
format: 2
rules: [Réponds en français]

seats:
  - {name: lead, cli: practice}
  - name: ada # née à Zürich
    cli: practice
    label: Adèle
  - {name: bob, cli: practice, label: Noël, count: 2}
"""
BRIEF = "Répare le café 🙂\n\n\tmake test\nfin\n"
WAYS = {
    "plain": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "tabs after colons": lambda text: text.replace(": ", ":\t"),
    "no last newline": str.rstrip,
}
each_way = pytest.mark.parametrize("saved", WAYS.values(), ids=WAYS)
each_encoding = pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])


def save(fake, data):
    fake.file.parent.mkdir(exist_ok=True)
    fake.file.write_bytes(data)


def succeeds(fake, *words):
    result = fake.team(*words)
    assert result.code == 0, result.session
    return result


@each_way
def test_a_team_is_approved_and_edited_as_it_was_saved(fake, saved):
    place, data = Place(fake.root, fake.file), saved(TEAM).encode()
    assert parse(saved(TEAM), place) == parse(TEAM, place)
    save(fake, data)
    assert "Every seat is told: Réponds en français\n" in succeeds(fake, "approve", "--show").out
    fake.approve()
    succeeds(fake, "up")
    for flags in ([], ["--keep"]):
        succeeds(fake, "remove", "ada", *flags)
        assert fake.file.read_bytes() != data
        succeeds(fake, "add", "ada")
        assert fake.file.read_bytes() == data
    succeeds(fake, "remove", "bob")  # the first of a count, so the entry is written anew
    succeeds(fake, "add", "bob")
    edited = fake.file.read_bytes().decode()
    assert parse(edited, place).seats == parse(TEAM, place).seats
    assert edited.count("\r\n") == (edited.count("\n") if b"\r" in data else 0)
    assert edited.startswith(saved(TEAM).partition("- {name")[0])

    save(fake, TEAM.encode())
    assert "Nothing in it needs a new approval." in succeeds(fake, "approve", "--show").out


@each_encoding
def test_a_team_in_another_encoding_gets_one_error_with_its_repair(fake, encoding):
    # With no accent, and no mark, UTF-16 is also well-formed UTF-8.
    for text in [TEAM] if encoding == "cp1252" else [TEAM, "format: 2\n"]:
        save(fake, text.encode(encoding, errors="ignore"))
        refusal = "team approve: line 1: the file is not UTF-8 text: save it as UTF-8\nexit 2\n"
        assert fake.team("approve").session == refusal


def test_a_tab_that_indents_is_named(fake):
    save(fake, TEAM.replace("    cli", "\tcli").encode())
    (error,) = fake.team("approve").err.splitlines()
    assert error.startswith("team approve: line 8: ") and "tab" in error and "spaces" in error


@each_way
def test_a_brief_is_stored_as_it_reads(fake, saved):
    save(fake, TEAM.encode())
    (path := fake.base / "brief.md").write_bytes(saved(BRIEF).encode())
    succeeds(fake, "task", "add", "Café", "--name", "fix", "--file", path)
    brief = succeeds(fake, "task", "show", "fix", "--json").json["brief"]
    assert [line.rstrip(" \t") for line in brief.split("\n")] == BRIEF.splitlines()


@each_encoding
def test_a_brief_in_another_encoding_is_refused_with_its_repair(fake, encoding):
    save(fake, TEAM.encode())
    (path := fake.base / "brief.md").write_bytes(BRIEF.encode(encoding, errors="ignore"))
    added = fake.team("task", "add", "Café", "--file", path)
    assert added.code == 1 and "save it as UTF-8" in added.err, added.session
    assert fake.team("task", "list", "--json").json["tasks"] == []
