"""New and moved dependencies, their licences and vulnerabilities. Start at changes.py."""
