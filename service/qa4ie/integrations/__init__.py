"""Adapters for other libraries, built on the Python API. Each module imports its library."""
