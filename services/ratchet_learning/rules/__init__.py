"""Taught and drafted rules. Start at store.py."""
