"""Learners, and the model file."""
