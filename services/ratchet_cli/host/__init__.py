"""Starts services, in this process or on ports. Start at services.py."""
