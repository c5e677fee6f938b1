"""Patchers: fixes that need no model. Start at repair.py."""
