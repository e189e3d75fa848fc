"""One module per algorithm, holding a function of the same name."""
