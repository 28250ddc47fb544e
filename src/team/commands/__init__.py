"""One function a verb: check the caller's rights, do the work, return a value."""
