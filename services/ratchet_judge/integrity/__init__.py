"""Reads a patch for signs that it games its checks. Start at patterns.py."""
