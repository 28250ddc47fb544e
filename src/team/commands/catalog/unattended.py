"""Verbs for a team that runs while nobody looks."""

from team.commands.catalog.verb import Verb

VERBS: list[Verb] = []
