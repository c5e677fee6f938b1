"""A run's folder: writing it, reading it back and pruning it. Start at write.py."""
