"""One household's cart, from the start of a run to the hand-off."""
