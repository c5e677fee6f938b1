"""A card in, a patch out. Start at run/pipeline.py."""
