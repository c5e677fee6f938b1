"""What can be known by reading a repository. It runs nothing. Start at snapshot.py."""
