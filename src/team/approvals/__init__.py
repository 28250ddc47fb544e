"""The owner's signed copy of the team file, and the key that signs it."""
