"""Pictures: live frames, figures of paths and maps, and the window."""
