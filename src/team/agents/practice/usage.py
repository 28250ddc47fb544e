"""The practice agent writes its make-believe tokens to the launch's journal, and has no price."""

from team.agents.meter import Meter

METER = Meter()
