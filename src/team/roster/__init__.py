"""The team file: find, parse, validate and edit."""
