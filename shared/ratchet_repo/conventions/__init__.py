"""How a repository's authors write, and how closely a patch follows them. Start at brief.py."""
