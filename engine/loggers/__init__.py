"""Logger tables: their gaps, and what drives a stem's growth."""
