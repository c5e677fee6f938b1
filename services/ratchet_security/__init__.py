"""Scans a change for secrets, bad dependencies and unsafe code. Start at scan.py."""
