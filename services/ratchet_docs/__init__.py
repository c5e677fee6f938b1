"""Fetches and searches libraries' documentation. Start at lookup.py."""
