"""What a run is told before it starts. Start at advise.py."""
