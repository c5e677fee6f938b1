"""The agents that a user already has, as authors. Start at author.py."""
