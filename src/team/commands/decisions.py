"""From the owner's words to a decision on a request, and back. Pure."""

from collections.abc import Sequence

from team.agents.signals import Decision, Question, Request
from team.errors import Refused, TeamCommand, UsageError

_MOST_CHARACTERS = 10_000


def parse(seat: str, request: Request, first: str, *rest: str) -> Decision:
    """What these words decide. Any that may be a slip decide nothing."""
    if sum(map(len, (first, *rest))) > _MOST_CHARACTERS:
        raise UsageError(f"an answer has at most {_MOST_CHARACTERS:,} characters")
    if first == "deny":
        return Decision(request.id, False, " ".join(rest).strip())
    if not request.is_whole:
        why = "only a part of the request can be shown here, so it can only be denied"
        raise Refused("pane-only", why, TeamCommand("attach", seat))
    if not (questions := request.questions):
        if first != "allow" or rest:
            raise UsageError(f"{seat} asks for permission, so the answer is allow, or deny [why]")
        return Decision(request.id, True)
    given = [" ".join((first, *rest))] if len(questions) == 1 else [first, *rest]
    if len(given) != len(questions):
        raise UsageError(f"{seat} asks {len(questions)} questions: give one quoted answer to each")
    answers = []
    for number, (question, words) in enumerate(zip(questions, given, strict=True), 1):
        try:
            answers.append(_chosen(question, words))
        except UsageError as error:
            which = f"answer {number}: " * (len(questions) > 1)
            raise UsageError(which + error.message) from None
    return Decision(request.id, True, answers=tuple(answers))


def in_words(decision: Decision) -> str:
    if decision.answers:
        return "answer " + " and ".join(f'"{", ".join(each)}"' for each in decision.answers)
    return "allow it once" if decision.allows else "deny it"


def _chosen(question: Question, words: str) -> tuple[str, ...]:
    """The choices that `words` name by number or by label, or else the words themselves."""
    known = _names_of(question.choices)
    whole = words.strip().casefold()
    parts = [part.strip() for part in whole.split(",")]
    names = parts if question.takes_many and whole not in known else [whole]
    if all(name in known for name in names):
        if unclear := next((name for name in names if len(known[name]) > 1), None):
            why = f'"{unclear}" could mean more than one choice'
            raise UsageError(f'{why}: give the number with its dot, such as "1."')
        return tuple(dict.fromkeys(label for name in names for label in known[name]))
    is_slip = whole in ("", "allow") or (known and all(p.isdigit() and len(p) == 1 for p in parts))
    if is_slip or not question.takes_text:
        choice = f"a choice from 1 to {len(question.choices)}" * bool(known)
        ways = filter(None, (choice, "your own words" * question.takes_text, "deny"))
        raise UsageError(f"that is a question, so the answer is {', or '.join(ways)}")
    return (words,)


def _names_of(choices: Sequence[str]) -> dict[str, set[str]]:
    """The choices that each word may mean. One's label can be another's number."""
    names: dict[str, set[str]] = {}
    for number, label in enumerate(choices, 1):
        for name in (str(number), label.casefold()):
            names.setdefault(name, set()).add(label)
    return names | {f"{number}.": {label} for number, label in enumerate(choices, 1)}
