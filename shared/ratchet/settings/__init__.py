"""Settings, with one section for each package. Start at load.py."""
