"""Point clouds. Inside this package, lengths are metres whatever the CRS's unit."""
