"""The commands as MCP tools, for a seat whose sandbox keeps its shell from reaching the team."""
