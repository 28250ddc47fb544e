"""The read-only auditor. It needs the standard library alone and imports nothing else of ours."""
