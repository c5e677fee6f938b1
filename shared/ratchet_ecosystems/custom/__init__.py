"""A package's own commands, which write JUnit XML or SARIF. Start at ecosystem.py."""
