"""From a map to totals."""
