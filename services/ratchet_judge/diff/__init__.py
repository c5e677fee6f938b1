"""Reads which of a patch's changes can alter what runs. Start at files.py."""
