"""What we know of each agent CLI, in one folder for each."""
