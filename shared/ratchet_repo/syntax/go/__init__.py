"""What reading tells about Go. Start at syntax.py."""
