"""What runs any rule: its state, the loops, storage and vector operations."""
