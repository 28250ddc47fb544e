"""Who is calling, what they may do, and which roster the owner signed."""
