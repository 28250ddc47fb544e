"""Run a declared, approved team of coding agents in terminal panes."""

__version__ = "0.2.0"
