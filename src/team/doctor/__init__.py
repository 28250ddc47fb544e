"""What a team needs from this machine before it can run, and the gates that hold a launch to it."""
