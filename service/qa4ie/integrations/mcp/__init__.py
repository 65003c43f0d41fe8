"""The Model Context Protocol server of `qa4ie mcp`."""
