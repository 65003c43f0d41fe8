"""The fact store. Document records are the source of truth; the other tables index them."""
