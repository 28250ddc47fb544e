"""A small terminal agent that needs no account. It imports little, since dozens start at once."""
