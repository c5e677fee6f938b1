"""Manifests, locks, files' roles, and the tools in use. Start at probe.py."""
