"""What each account has left: where the figures come from, which one counts, and the gate."""
