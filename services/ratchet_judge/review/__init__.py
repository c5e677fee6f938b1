"""The review pack, and a model's second opinion. Start at pack.py."""
