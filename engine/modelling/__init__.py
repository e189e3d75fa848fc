"""From plots to a validated model, its file and its map."""
