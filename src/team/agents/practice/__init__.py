"""The practice agent, as one of the CLIs."""
