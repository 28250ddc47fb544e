"""Verbs that leave or check evidence."""

from team.commands.catalog.verb import Verb

VERBS: list[Verb] = []
