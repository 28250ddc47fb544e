"""`team audit`, as an owner would use it."""

import shlex

from tests.support.saga import findings

# A line of shell whose child has neither its parent nor its session by the time the line ends.
DAEMON = """python -c 'import subprocess as s; s.Popen(["sleep", "600"], start_new_session=True)'"""


def assert_clean(box):
    result = box.team("audit", "--json")
    assert (result.code, result.json["findings"]) == (0, []), result.session
    return result.json


def follow_advice(box):
    """Do what the first finding says until the audit is clean. Gives each finding and its verb."""
    steps = []
    while (result := box.team("audit", "--json")).code:
        assert len(steps) < 6, steps
        program, *words = shlex.split(result.json["findings"][0]["owner_command"])
        repaired = box.team(*words, program=program)
        assert repaired.code == 0, repaired.session
        steps.append((findings(result.json)[0][0], words[0]))
    return steps
