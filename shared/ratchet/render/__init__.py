"""Reports as text, for a terminal, a comment or a chat. Start at report.py."""
