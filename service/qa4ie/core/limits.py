"""Input limits, which are checked before any work starts. `docs/api.md` documents them."""

MAX_BODY_BYTES = 32 * 2**20
MAX_JSON_VALUES = 3_000_000  # per HTTP body; a parsed value takes up to 50 times its size in the body
MAX_IN_FLIGHT_BYTES = 128 * 2**20  # the bodies of all unfinished requests
MAX_TEXT_CHARACTERS = 4_000_000  # per document and per batch; War and Peace has 3.2 million
MAX_BATCH_DOCUMENTS = 1000
MAX_REQUEST_MENTIONS = 200_000
MAX_NAME_CHARACTERS = 1000  # per mention or subject in a request
MAX_SUBJECTS = 1000
MAX_RELATIONS = 1000
MAX_NEW_RELATIONS = 32  # each costs one more encoder pass over the text
MAX_QUESTION_PASS_CHARACTERS = 16_000_000  # text length times the number of new relations
MAX_ENTITY_TYPES = 32  # custom types per request, and saved
MAX_TYPE_LABEL_CHARACTERS = 100
MAX_ID_CHARACTERS = 4096
MAX_METADATA_BYTES = 16_384
MAX_PAGES = 100_000
MAX_PDF_PAGES = 5000
MAX_UNPACKED_BYTES = 96 * 2**20  # decompressed size of a DOCX or XLSX file
MAX_ARCHIVE_PARTS = 10_000
MAX_NESTED_TAGS = 2000  # HTML nesting depth
MAX_TABLE_SPAN = 50  # rowspan or colspan of one cell
MAX_SAVED_RELATIONS = 32  # each costs one more encoder pass over every text
MAX_PAGE_ITEMS = 1000  # per page of a paginated response
MAX_GRAPH_DEPTH = 6
MAX_MERGED_KEYS = 100
MAX_NOTE_CHARACTERS = 2000  # of a correction
MAX_EVALUATED_DOCUMENTS = 100_000  # per request; each SQuAD question counts as a document
MAX_EVALUATED_CHARACTERS = 100_000_000  # per request, summed over its documents
MAX_EVALUATED_TRIPLES = 10_000  # per document, gold or predicted
MAX_PENDING_EVALUATIONS = 16  # per replica, which holds their documents in memory

# Keys of `GET /info` that are not derived from the constant's name.
_PUBLIC_KEYS = {
    "MAX_REQUEST_MENTIONS": "given_mentions",
    "MAX_QUESTION_PASS_CHARACTERS": "questioned_characters",
    "MAX_PENDING_EVALUATIONS": "unfinished_evaluations",
}


def get_limits() -> dict[str, int]:
    """Return every limit under the key that `GET /info` reports."""
    return {
        _PUBLIC_KEYS.get(name, name.removeprefix("MAX_").lower()): value
        for name, value in globals().items()
        if name.startswith("MAX_")
    }
