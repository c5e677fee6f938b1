"""The author that works with tools, in one conversation. Start at author.py."""
