"""Requests for n8n to send, and the forges' dialects. Start at calls.py."""
