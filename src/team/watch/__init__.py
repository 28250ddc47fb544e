"""The watch: it reports what needs someone, and does the routine work of an unattended team."""
