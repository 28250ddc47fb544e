"""Verbs that need no running team."""

from team.commands.catalog.verb import Verb

VERBS: list[Verb] = []
