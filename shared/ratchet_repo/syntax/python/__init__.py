"""What reading tells about Python. Start at syntax.py."""
