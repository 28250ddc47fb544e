"""One function a verb: it does the work and returns a value."""
