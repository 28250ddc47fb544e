"""Plans that start and stop seats, and the two sequences that carry them out."""
