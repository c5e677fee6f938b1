"""What a patch may not touch. Start at card.py."""
