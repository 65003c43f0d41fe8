"""Generates seeded, exactly labelled training text for phenomena that public corpora lack.

The templates and their labels are model-written. `README.md` describes the template language.
"""

from qa4ie_model.training.synthetic.rows import generate_rows

__all__ = ["generate_rows"]
