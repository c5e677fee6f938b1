"""What reading tells about Java. Start at syntax.py."""
