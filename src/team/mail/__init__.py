"""Messages between the owner and the seats: stored first, typed when the seat is free."""
