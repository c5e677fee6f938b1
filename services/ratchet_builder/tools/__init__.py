"""What a model may do before it hands over its patch. Start at protocol.py."""
