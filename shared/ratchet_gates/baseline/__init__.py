"""What the tools say about the base: measured, stored and compared. Start at measure.py."""
