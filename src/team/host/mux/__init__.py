"""Panes and the processes in them. Nothing above this package knows which multiplexer runs."""
