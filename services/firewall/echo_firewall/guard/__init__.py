"""The code guard: an MCP server that checks a coding agent's commands and claims."""
