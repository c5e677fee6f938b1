"""A ticket's next step, its lease and its retries. Start at steps.py."""
