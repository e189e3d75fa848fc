"""What every job stands on: the worker, feedback, staging, threads and compiled kernels."""
