"""The record of one request, and its store. Start at ticket.py."""
