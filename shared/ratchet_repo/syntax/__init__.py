"""Parsing, outlines, and how each language is written. Start at languages.py."""
