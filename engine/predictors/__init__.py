"""What models learn from, at plots and on map cells."""
