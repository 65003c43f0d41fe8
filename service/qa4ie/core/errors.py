"""Error codes and exceptions shared by the HTTP API, the command line and the Python API."""

from enum import Enum


class ErrorCode(Enum):
    """The category of a failure.

    Attributes:
        status: The HTTP status code.
        problem_type: The suffix of the problem document's `type`. Clients match on it, so it must not change.
        title: The problem document's `title`.
    """

    MALFORMED_JSON = 400, "malformed-json", "The body is not valid JSON"
    UNAUTHORIZED = 401, "unauthorized", "The API key is missing or invalid"
    CROSS_SITE_REQUEST = 403, "foreign-site", "Cross-site requests are not allowed"
    UNKNOWN_ENTITY = 404, "unknown-entity", "Entity not found"
    UNKNOWN_DOCUMENT = 404, "unknown-document", "Document not found"
    NO_SUCH_RELATION = 404, "no-such-relation", "Relation not found"
    UNKNOWN_FACT = 404, "unknown-fact", "Fact not found"
    UNKNOWN_CORRECTION = 404, "unknown-correction", "Correction not found"
    NO_SUCH_ENTITY_TYPE = 404, "no-such-entity-type", "Entity type not found"
    UNKNOWN_EVALUATION = 404, "unknown-evaluation", "Evaluation not found"
    REQUEST_TIMEOUT = 408, "request-timeout", "The body was not received in time"
    RELATION_CONFLICT = 409, "relation-taken", "The relation's id or label already exists"
    RELATION_IN_USE = 409, "relation-in-use", "The relation has stored facts"
    ENTITY_TYPE_CONFLICT = 409, "entity-type-conflict", "The entity type's id already exists"
    ENTITY_TYPE_IN_USE = 409, "entity-type-in-use", "A saved relation names the entity type"
    EXTRACTED_FACT = 409, "extracted-fact", "The fact was not added by a user"
    CURSOR_EXPIRED = 410, "cursor-expired", "The change feed's cursor has expired"
    TOO_LARGE = 413, "too-large", "The input exceeds a limit"
    UNSUPPORTED_MEDIA_TYPE = 415, "unsupported-media-type", "The media type is not supported"
    INVALID_REQUEST = 422, "invalid-request", "A field is invalid"
    UNKNOWN_RELATION = 422, "unknown-relation", "Unknown relation"
    UNKNOWN_DATASET = 422, "unknown-dataset", "Unknown dataset"
    INVALID_OFFSETS = 422, "invalid-offsets", "A mention has invalid offsets"
    UNREADABLE_FILE = 422, "unreadable-file", "The file cannot be read"
    QUEUE_FULL = 429, "queue-full", "The queue is full"
    CLIENT_DISCONNECTED = 499, "caller-gone", "The client disconnected"
    STORE_UNAVAILABLE = 503, "store-unavailable", "The database is unavailable"
    DISK_FULL = 507, "disk-full", "The database cannot be written"

    def __init__(self, status: int, problem_type: str, title: str) -> None:
        self.status = status
        self.problem_type = problem_type
        self.title = title


class ServiceError(Exception):
    """An expected failure of a request.

    Args:
        code: The category of the failure.
        detail: The message, which states the cause and how to fix it.
        **extra: Additional members of the problem document.
    """

    def __init__(self, code: ErrorCode, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.code = code
        self.extra = extra

    def __reduce__(self) -> tuple[object, ...]:
        # The default omits `code`, so the error could not be unpickled, for example from a process pool.
        return type(self), (self.code, str(self)), self.__dict__


class InputError(ServiceError, ValueError):
    """The request is invalid, and a retry would fail in the same way."""


class UnavailableError(ServiceError):
    """A temporary failure: a retry may succeed."""


class SetupError(ValueError):
    """An invalid setting or argument prevents start-up."""
