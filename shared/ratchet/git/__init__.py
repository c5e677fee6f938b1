"""Git: commands, patches and remotes. Start at command.py."""
