"""Checks beyond the tests that only read the patch."""
