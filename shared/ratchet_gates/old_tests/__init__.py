"""What a patch does to the tests that the base has. Start at expectations.py."""
