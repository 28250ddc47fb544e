import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.approvals.approval import SeatIdentity
from team.roster.model import Signature
from team.signatures.forbidden import Pattern
from team.signatures.review import read_body
from team.signatures.rule import SignatureRule

SEAT = SeatIdentity(display="Opus [5]", role="réviseur", model="Opus", version="5")
SIGNED = "Agent: Opus [5] · réviseur"


@pytest.mark.parametrize(
    ("position", "message", "trailers", "expected"),
    [
        ("trailer", f"Fix\n\n{SIGNED}\nAcked-by: A\n", f"{SIGNED}\nAcked-by: A\n", None),
        ("trailer", f"Fix\n\nSome prose.\n{SIGNED}\n", "", ("prose", 4)),
        ("trailer", f"Fix\n\n{SIGNED}\n\nProse.\n", "", ("misplaced", 3)),
        ("trailer", f"{SIGNED}\n", "", ("misplaced", 1)),
        ("trailer", f"Fix\n\nSome prose.\n{SIGNED}\n\n", None, None),
        ("last-line", f"{SIGNED}\n\n\n", None, None),
        ("last-line", unicodedata.normalize("NFD", SIGNED), None, None),
        ("last-line", SIGNED.replace(" ", "\xa0"), None, None),
        ("last-line", f"{SIGNED}\nThanks", None, ("misplaced", 1)),
        ("anywhere", f"{SIGNED}\nThanks", None, None),
        ("anywhere", f"> {SIGNED}", None, ("unsigned", None)),
        ("anywhere", "Fix\nAgent: Opus 4 · réviseur", None, ("unknown-seat", 2)),
        ("anywhere", "", None, ("unsigned", None)),
    ],
)
def test_where_a_signature_counts(position, message, trailers, expected):
    rule = SignatureRule(Signature("Agent: {display} · {role}", position), [SEAT])
    finding = rule.violation(message, trailers)
    assert (finding and (finding.kind, finding.line)) == expected


PARTS = ["a", "b", "^", "$", ".", r"\s", r"\b", r"\B", "[^a]", r"\\Z", "a*", "|", r"\(?!", "[]"]
LOOKAROUNDS = ["(?!b)", r"(?<!\s)", "(?=[^a])", r"(?<=\s)", r"(?!(?!\s))", r"(?=(\s*))\1"]


@given(
    st.lists(st.sampled_from(PARTS + LOOKAROUNDS), min_size=1, max_size=4),
    st.text("ab \n\\Z(!", max_size=10),
)
def test_many_lines_at_once_give_what_each_alone_would(parts, text):
    pattern = Pattern("".join(parts))
    one_by_one = {index for index, line in enumerate(text.split("\n")) if pattern.matches(line)}
    assert set(pattern.lines_in(text)) == one_by_one


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", " \t\r\n"])
def test_a_body_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (body := tmp_path / "body.md").write_bytes(f"Fix{newline}{SIGNED}{newline}".encode(encoding))
    assert read_body(str(body)) == f"Fix\n{SIGNED}\n"


@pytest.mark.parametrize(
    "template", ["Agent: {display} · {role}", "Agent: {model} {version} · {role}"]
)
def test_a_placeholder_version_is_left_out_and_older_signatures_with_it_still_count(template):
    signature, seat = Signature(template, "last-line"), SeatIdentity("opus 0", "lead", "opus", "0")
    lines = signature.lines(seat._asdict())
    assert lines == ["Agent: opus · lead", "Agent: opus 0 · lead"]
    assert not any(map(SignatureRule(signature, [seat]).violation, lines))
