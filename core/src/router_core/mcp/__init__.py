"""The MCP server: a thin face over the Python API. Only `server` imports the SDK."""
