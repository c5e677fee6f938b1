"""The `agent` command and the MCP server. It hosts the services. Start at main.py."""
