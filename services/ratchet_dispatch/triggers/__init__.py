"""Reads webhooks, polls, clicks and callbacks. Start at intake.py."""
