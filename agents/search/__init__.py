"""Learners that search for programs, or keep only the changes that sped up reward."""
