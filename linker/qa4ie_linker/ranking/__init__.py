"""Candidate generation, features and ranking."""
