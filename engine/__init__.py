"""All the science. Runs in the worker process, or in any Python that has GDAL."""
