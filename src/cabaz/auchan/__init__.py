"""The `Shop` for Auchan.pt: page parsers, endpoints, network guard and browser."""
