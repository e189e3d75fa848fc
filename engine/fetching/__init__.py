"""Imagery, heights and land cover from public STAC catalogues."""
