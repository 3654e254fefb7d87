"""Reports: one self-contained page, and its pictures as files."""
