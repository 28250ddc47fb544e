"""`python -m team` is the `team` command."""

from team.cli.main import main

main()
