"""Verbs that start, show and stop seats."""

from team.commands.catalog.verb import Verb

VERBS: list[Verb] = []
