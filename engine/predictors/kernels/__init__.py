"""The compiled loops behind texture and terrain."""
