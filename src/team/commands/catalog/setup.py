"""Verbs that prepare a team."""

from team.commands.catalog.verb import Verb

VERBS: list[Verb] = []
