from collections.abc import Iterator

from team.commands.screen import Classified


def text(result: Classified) -> Iterator[str]:
    yield f"reading: {result.reading}"
    yield f"free: {'yes' if result.free else 'no'}"
    yield f"model: {result.model or 'not shown'}"
    yield f"rule: {result.rule}"
    if result.advice:
        yield result.advice
