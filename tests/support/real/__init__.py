"""Starts real programs, and checks out real packages."""
