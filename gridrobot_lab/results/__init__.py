"""A results folder: writing it, reading it, and statistics over its lives."""
