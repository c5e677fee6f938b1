"""What `agent setup` does: saves files, prepares the forge, and tries it all. Start at trial.py."""
