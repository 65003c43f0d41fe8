"""Builds the paper's benchmark: articles, each with a subject and the triples whose objects occur in its text."""
