"""Gemini CLI. It takes no hook for one launch, so all that it tells comes from its files."""

from team.agents.gemini import chats
from team.agents.protocol import Integration, Setup
from team.agents.signals import Signals


class Gemini(Integration):
    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        return chats.catch_up(setup, said)


INTEGRATION: Integration = Gemini()
