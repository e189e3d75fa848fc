"""One file for each kind of predictor."""
