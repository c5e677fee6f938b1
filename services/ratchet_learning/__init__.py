"""Keeps experience, and turns it into advice, rules and models. Start at app.py."""
