"""Past each stated limit a file is refused by name, within a cap on memory and processor time."""

import resource
import subprocess
import sys

import pytest

from team.roster.load import MAX_BYTES
from tests.support.sandbox import BIN
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import team_text

MEMORY, CPU_SECONDS = 400_000_000, 10


def laughs():
    levels = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    return "a0: &a0 [x]\n" + "".join(levels)


def merges():
    keys = "".join(f"k{number}: 1\n" for number in range(40_000))
    return f"e: &e {{}}\n<<: [{'*e,' * 100_000}]\n{keys}"


def many_seats():
    return team_text(seat("a")).replace("seats:\n", "seats:\n" + "- {}\n" * 2000)


PAST_A_LIMIT = {
    "size": (lambda: "#" * (MAX_BYTES + 1), "larger than 1,000,000 bytes"),
    "flow nesting": (lambda: "a: " + "[" * 900_000, "nested more than 32 deep"),
    "block nesting": (lambda: "- " * 400_000, "nested more than 32 deep"),
    "aliases": (laughs, "aliases expand past 4,000,000 characters"),
    "merges": (merges, "the file has more than 500 entries"),
    "value": (lambda: team_text(rules=["x" * 900_000]), "longer than 20,000 characters"),
    "list": (lambda: team_text(more=f"rules: [{'x,' * 100_000}]"), "more than 500 entries"),
    "seats": (many_seats, "seats has more than 2,000 entries"),
    "count": (lambda: team_text("a", seat("b", count=10**12)), "from 1 to 2,000"),
    "counts": (
        lambda: team_text("a", *(seat(f"s{number}x", count=2000) for number in range(100))),
        "2,000 seats at most",
    ),
}


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":  # macOS does not hold a process to it
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(box, limit):
    text, cause = PAST_A_LIMIT[limit]
    box.write(text())
    command = [BIN / "team", "approve", "--show"]
    result = subprocess.run(
        command, cwd=box.root, env=box.env, preexec_fn=cap, capture_output=True, text=True
    )
    assert cause in result.stderr and result.returncode == 2
