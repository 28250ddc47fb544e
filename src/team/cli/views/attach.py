from collections.abc import Iterator

from team.commands.attach import Attachment


def text(attachment: Attachment) -> Iterator[str]:
    yield f"left session {attachment.session}; `team status` shows its seats"
