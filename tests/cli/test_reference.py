from pathlib import Path

from team.cli.reference import page

REFERENCE = Path(__file__).parents[2] / "docs/commands.md"


def test_the_command_reference_is_current():
    is_current = REFERENCE.read_text(encoding="utf-8") == page()
    assert is_current, "run `python -m team.cli.reference > docs/commands.md`"
