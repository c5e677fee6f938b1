"""Makes tasks from a repository, and has its strongest author solve them. Start at run.py."""
