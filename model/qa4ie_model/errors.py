class ModelError(ValueError):
    """A corpus, recipe or reader directory that cannot be used. The message is for the user."""
