"""From plots to a fitted model. Everything here is redone inside each validation fold."""
