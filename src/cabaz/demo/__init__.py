"""A practice shop and an invented household."""
