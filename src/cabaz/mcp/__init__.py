"""`cabaz mcp`: a desktop assistant prepares, reads and edits the draft. A person approves it."""
