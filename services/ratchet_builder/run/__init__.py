"""One run, from request to report. Start at pipeline.py."""
