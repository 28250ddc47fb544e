"""Every relative link in the README, the changelog and docs/ leads to a file and its heading."""

import re
from pathlib import Path

TOP = Path(__file__).parents[1]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{page.name}: {path}#{anchor}"


def test_links_between_the_pages_lead_somewhere():
    pages = [*TOP.glob("*.md"), *TOP.glob("docs/**/*.md")]
    assert [link for page in pages for link in broken_links(page)] == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# `up` now\n```sh\n# note\n```\n[a](#up-now) [b](page.md#note) [c](gone.md)\n")
    assert list(broken_links(page)) == ["page.md: page.md#note", "page.md: gone.md#"]
