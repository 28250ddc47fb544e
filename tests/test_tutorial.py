"""The tutorial's commands print what it shows. A `…` there stands for any text."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)


def test_the_tutorial_runs_as_written(box):
    first_file, real_seats = (text for kind, text in BLOCKS if kind == "yaml")
    session = "".join(text for kind, text in BLOCKS if kind == "console")
    (setup, _), *steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    assert box.team("-c", setup, program="/bin/sh").code == 0
    root = box.home / "tutorial"
    file = root / ".agents/team.yaml"
    file.write_text(first_file)
    assert len(steps) > 10
    for command, shown in steps:
        running = box.start("-c", f"{command} 2>&1", program="/bin/sh", cwd=root)
        running.type("2\n" * (command == "team approve"))
        printed = running.wait().out
        assert re.fullmatch(re.escape(shown).replace("…", ".*"), printed, re.DOTALL), printed

    file.write_text(first_file.partition("\nseats:")[0] + "\n" + real_seats)
    assert "Seats: 3 (lead, builder, builder-2)." in box.team("approve", "--show", cwd=root).out


def test_links_between_the_pages_lead_somewhere():
    broken = []
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
