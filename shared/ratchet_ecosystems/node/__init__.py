"""Node.js: node_modules, the test runners and the checkers. Start at ecosystem.py."""
