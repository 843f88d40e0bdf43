"""The review pack: how it is drafted, edited and kept true to the cart."""
