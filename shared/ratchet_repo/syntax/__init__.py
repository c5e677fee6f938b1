"""What reading tells about each language, with one folder for each. Start at languages.py."""
