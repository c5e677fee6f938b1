"""What a model may do before it answers. Start at text_protocol.py."""
