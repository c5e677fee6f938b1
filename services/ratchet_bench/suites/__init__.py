"""Each suite's tasks. Start at registry.py."""
