"""The Processing provider, the base algorithm and the worker's client."""
