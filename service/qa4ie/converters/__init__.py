"""Converts files to documents. Each format's library is imported on first use."""
