"""Verbs that carry messages."""

from team.commands.catalog.verb import Verb

VERBS: list[Verb] = []
