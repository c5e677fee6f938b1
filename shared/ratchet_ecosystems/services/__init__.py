"""The databases that tests need: found, tried, and lent to test commands. Start at `provide`."""
