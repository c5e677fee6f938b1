"""What reading tells about JavaScript and TypeScript. Start at syntax.py."""
