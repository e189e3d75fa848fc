"""Users' tables, and the plots in them."""
