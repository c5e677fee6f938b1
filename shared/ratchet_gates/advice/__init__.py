"""A model's idea of what a package's tests lack. Start at ask.py."""
