"""Private copies of a commit, patches between them, and run folders. Start at checkout.py."""
