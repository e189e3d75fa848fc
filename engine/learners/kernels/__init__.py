"""The arrays that several learners predict from, and the compiled loops that do it."""
