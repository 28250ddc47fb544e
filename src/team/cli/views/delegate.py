from team.commands.delegate import Delegated


def text(result: Delegated) -> list[str]:
    """The answer alone, so that it can be piped."""
    answer = result.answer.replace("\r\n", "\n")
    return [answer.removesuffix("\n")] if answer else []
