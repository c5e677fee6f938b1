"""A card and anyone's patch in, a verdict with evidence out. Start at verify.py."""
