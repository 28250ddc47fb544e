from typing import Any

from team.commands.check import Checked
from team.text import plural


def text(result: Checked) -> list[str]:
    return [f"team {result.verb}: {_summary(result)}"]


def document(result: Checked) -> dict[str, Any]:
    return {
        "status": "refused" if result.exit_code else "passed",
        "summary": _summary(result),
        "commits": result.commits,
        "body": None if result.body_passed is None else {"passed": result.body_passed},
        "offenders": map(str.rstrip, result.offenders),
    }


def _summary(result: Checked) -> str:
    done, refused = [], []
    if tally := result.commits:
        done.append(f"{plural(tally.checked, 'commit')} checked")
        if tally.exempt:
            done.append(f"{tally.exempt} by a human or a merge")
        if tally.skipped and tally.since:
            done.append(f"{tally.skipped} skipped (since {tally.since[:10]})")
        if tally.refused:
            refused.append(f"{plural(tally.refused, 'commit')} refused")
    if result.body_passed is not None:
        done.append("1 pull request body checked")
    if result.body_passed is False:
        refused.append("the pull request body refused")
    return f"{', '.join(done)}: {', '.join(refused) or 'ok'}"
