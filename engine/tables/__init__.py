"""Users' tables: reading, numbers, missing values, formulas and writing."""
