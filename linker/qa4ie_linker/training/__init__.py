"""Builds the files in `qa4ie_linker/tables`. Not imported at inference time."""
