"""Boards: the type, a reader for each format, generators and the built-in files."""
