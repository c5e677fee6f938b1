"""Ratchet inside another coding agent: its hooks, and the files that set them. Start at stop.py."""
