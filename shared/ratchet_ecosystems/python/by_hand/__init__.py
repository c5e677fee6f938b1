"""A Python project's recipe, as a person types it. Start at commands.py."""
