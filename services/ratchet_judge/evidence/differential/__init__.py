"""Old against new: the same calls on both sides of a patch. Start at check.py."""
