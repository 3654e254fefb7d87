"""Studies: each checks the claims of one source, and writes a report."""
