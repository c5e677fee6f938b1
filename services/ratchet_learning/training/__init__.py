"""Trains a LoRA adapter, and hands it to Ollama. Start at refresh.py."""
