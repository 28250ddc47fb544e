"""Hosts that are other machines: the same `LocalHost`, served over one byte stream."""

is_holder = False  # the watch sets this: it keeps its channels open, and lends them to commands
