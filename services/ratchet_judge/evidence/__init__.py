"""The checks that follow green gates. Start at registry.py."""
