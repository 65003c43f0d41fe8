"""Serializes facts to exchange formats. Every exporter streams, so memory use does not grow with the store."""
