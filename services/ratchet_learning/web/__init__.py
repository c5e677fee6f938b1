"""The dashboard, statistics and export. Start at dashboard.py."""
