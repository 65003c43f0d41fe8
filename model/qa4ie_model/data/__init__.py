"""Corpus formats, label transformations and scoring."""
