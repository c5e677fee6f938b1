"""How each ecosystem's project is installed, tested and checked. Start at registry.py."""
