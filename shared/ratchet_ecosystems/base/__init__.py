"""What every ecosystem is made of, and runs its tools with. Start at ecosystem.py."""
