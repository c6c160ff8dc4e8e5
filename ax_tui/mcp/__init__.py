"""`ax mcp`: the views and the knowledge cards, for agents."""
