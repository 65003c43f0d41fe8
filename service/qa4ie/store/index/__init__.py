"""Derives entities, facts and the change feed from the stored documents and corrections."""
