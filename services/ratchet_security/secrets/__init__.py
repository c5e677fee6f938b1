"""Finds keys and passwords in new lines. Start at scan.py."""
