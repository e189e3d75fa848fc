"""Fitted models as plain arrays: how they predict, and their file."""
