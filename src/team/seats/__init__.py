"""The snapshot of every seat, its differences from the roster, and all typing into panes."""
