"""Clients of the services that a run calls. Start at clients.py."""
