"""One module for each command, with its flags. Start at run.py."""
