"""The result of one document of a batch job."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from qa4ie.core.errors import InputError
from qa4ie.schemas.response import Response

if TYPE_CHECKING:  # a remote job imports this module, and must not import torch
    from qa4ie.pipeline.ontology import Ontology
    from qa4ie.pipeline.pipeline import Pipeline
    from qa4ie.pipeline.result import ExtractionResult
    from qa4ie.schemas.request import ExtractionRequest


@dataclass(frozen=True)
class DocumentResult[Tag]:
    """The response to one document, or its error.

    Attributes:
        tag: The value that the caller passed with the document to identify it.
        response: The response, or an error message.
        was_skipped: Whether the response came from the store, without extraction.
    """

    tag: Tag
    response: Response | str
    was_skipped: bool = False


def try_run_pipeline(pipeline: Pipeline, request: ExtractionRequest, ontology: Ontology) -> ExtractionResult | str:
    """Return the result of `pipeline.run`, or an error message if it raises, so that one document cannot end a job."""
    try:
        return pipeline.run(request, ontology)
    except InputError as error:
        return str(error)
    except Exception as error:
        return f"qa4ie failed on this document ({type(error).__name__}: {error})."
