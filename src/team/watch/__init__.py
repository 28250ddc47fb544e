"""The watch: it sees what needs someone, says so once, and does an unattended team's chores."""
