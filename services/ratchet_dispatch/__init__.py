"""Keeps pull requests' state for n8n. Start at app.py."""
