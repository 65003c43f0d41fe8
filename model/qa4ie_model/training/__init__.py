"""Trains a reader from a recipe."""
