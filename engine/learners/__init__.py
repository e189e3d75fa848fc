"""One file for each method of regression."""
