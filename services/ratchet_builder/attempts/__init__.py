"""A run's history, and pure decisions from it. Start at breaker.py."""
