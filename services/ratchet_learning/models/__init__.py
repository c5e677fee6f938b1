"""Learned models: their versions and training data. Start at registry.py."""
