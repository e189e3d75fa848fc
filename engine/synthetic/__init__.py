"""An invented forest whose truth is known, for demos, tests and benchmarks. Its constants are invented too."""
