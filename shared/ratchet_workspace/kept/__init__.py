"""Trees that outlast a run, so that the next writes only what differs. Start at bases.py."""
