"""Watching an agent and playing by hand: in a window, a video or a notebook."""
