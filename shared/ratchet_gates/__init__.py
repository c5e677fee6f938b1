"""What a change breaks, against the baseline. It knows no language. Start at inspection.py."""
