"""A branch for each card that a change sets off, and their combination. Start at build.py."""
