"""Finds unsafe code in new lines. Start at scan.py."""
