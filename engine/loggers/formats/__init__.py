"""The files that loggers' programs write. A format is a `Layout` in a file of its own, listed in `reading.FORMATS`."""
