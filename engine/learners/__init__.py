"""One file for each method of regression, named as in `common.choices.METHODS`. See `learner.Learner`."""
