"""`team demo`: a practice team, run by the real commands in a throwaway home."""
