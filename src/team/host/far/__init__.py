"""Hosts that are other machines: the same `LocalHost`, served over one byte stream."""
