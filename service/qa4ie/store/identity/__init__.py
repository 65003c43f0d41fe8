"""Decides which unlinked entities of different documents are one entity. It has no SQL."""
