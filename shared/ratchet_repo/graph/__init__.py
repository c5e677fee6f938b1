"""Who defines and imports what. Start at index.py."""
