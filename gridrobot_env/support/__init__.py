"""What every part needs: checks, reading and writing files, and compilation."""
