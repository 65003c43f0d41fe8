"""The reader architecture of the QA4IE paper, with its training and inference."""
