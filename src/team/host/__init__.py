"""The machine that a seat runs on: its panes, processes and programs."""
