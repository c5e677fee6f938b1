"""What a model is shown: ranking, packing and prompts. Start at prompt.py."""
