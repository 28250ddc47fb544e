"""Who wrote a commit or a pull request, and what must never appear in one."""
