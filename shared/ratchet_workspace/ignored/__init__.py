"""The git-ignored files that tests may need. Start at choice.py."""
