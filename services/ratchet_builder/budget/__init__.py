"""Tokens, money, time, and presets of effort. Start at limits.py."""
