"""The on-disk name index of one source."""
