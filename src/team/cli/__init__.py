"""Arguments, text and JSON views, and exit codes."""
