"""The shopping graph, its agents and their tools."""
