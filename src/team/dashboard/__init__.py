"""`team top`: a live view of the team, in Textual."""
