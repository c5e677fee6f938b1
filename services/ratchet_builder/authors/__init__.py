"""Who writes a patch. Start at protocol.py."""
