"""Verbs on the way from a task to a release."""

from team.commands.catalog.verb import Verb

VERBS: list[Verb] = []
