"""What every language's description is made of. It names no language. Start at syntax.py."""
