"""Verbs that are front ends, not commands. Each `run` writes its own text, or returns its JSON."""
