"""Tests a rule or a model before it is kept. Start at compare.py."""
