"""Evaluates the pipeline, or another system's predictions, on labelled documents."""
