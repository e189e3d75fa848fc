"""Variograms and ordinary kriging."""
