"""The spaCy component `qa4ie`. spaCy imports this module for every pipeline, so it must stay cheap to import."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

import qa4ie

_DEFAULT_CONFIG = {
    **dict.fromkeys(("model", "device", "knowledge_base", "threshold", "relations", "entity_types")),
    **dict.fromkeys(("inverses", "inferred", "use_existing_entities"), False),
}
# The reader assigns the type of an entity with any other label.
_TYPES_BY_LABEL = {"PERSON": "PER", "PER": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "DATE": "TIME"}


class QA4IEComponent:
    """Sets `doc.ents`, `doc._.triples` and `doc._.qa4ie`. Its state is its config, so it saves no files."""

    def __init__(self, load_options: dict[str, Any], options: qa4ie.SharedOptions, use_existing_entities: bool) -> None:
        self._load_options, self._options, self._use_existing_entities = load_options, options, use_existing_entities
        self._extractor = qa4ie.load(**load_options)
        self._extractor.extract_many([], **options)  # validates the options

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._load_options, self._options, self._use_existing_entities)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self._extractor.extract(**self._build_request(doc), **self._options))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 0) -> Iterator[Doc]:
        """Annotate documents lazily, on all cores or batched on a GPU. The extractor chooses its own batch size."""
        docs, inputs = tee(stream)
        results = self._extractor.extract_many(map(self._build_request, inputs), **self._options)
        for result, doc in zip(results, docs, strict=True):
            yield self._annotate(doc, result)

    def _build_request(self, doc: Doc) -> dict[str, Any]:
        request = {"text": doc.text, "date": doc._.qa4ie_date}
        return request | {"entities": _convert_spans(doc.ents)} if self._use_existing_entities else request

    def _annotate(self, doc: Doc, result: qa4ie.ExtractionResponse) -> Doc:
        doc._.qa4ie_json = result.model_dump_json()  # a string, so that DocBin can serialize it
        mentions = [(entity, mention) for entity in result.entities for mention in entity.mentions]
        if self._use_existing_entities:
            kb_ids = {(mention.start, mention.end): entity.kb_id for entity, mention in mentions}
            spans = list(doc.ents)
            for span in spans:
                span.kb_id_ = span.kb_id_ or kb_ids.get((span.start_char, span.end_char)) or ""
        else:
            spans = filter_spans(filter(None, (_create_span(doc, *item) for item in mentions)))
        doc.set_ents(spans)
        return doc


@Language.factory("qa4ie", default_config=_DEFAULT_CONFIG, assigns=["doc.ents", "token.ent_kb_id", "doc._.triples"])
def create_component(
    nlp: Language,
    name: str,
    model: str | None,
    device: str | None,
    knowledge_base: str | None,
    threshold: float | None,
    relations: list[Any] | None,
    entity_types: list[Any] | None,
    inverses: bool,
    inferred: bool,
    use_existing_entities: bool,
) -> QA4IEComponent:
    """Create the component. The settings are arguments of `qa4ie.load` and `Extractor.extract`."""
    return QA4IEComponent(
        {"model": model, "device": device, "knowledge_base": knowledge_base},
        {
            "threshold": threshold,
            "relations": relations,
            "entity_types": entity_types,
            "inverses": inverses,
            "inferred": inferred,
        },
        use_existing_entities,
    )


def _convert_spans(spans: Iterable[Span]) -> list[dict[str, Any]]:
    """Return one entity for the spans that have the same label, and the same link, id or text."""
    groups: defaultdict[tuple[str, str], list[Span]] = defaultdict(list)
    for span in spans:
        groups[span.label_, _get_kb_id(span) or span.id_ or span.text].append(span)
    return [
        {
            "mentions": [[span.start_char, span.end_char] for span in group],
            "type": _TYPES_BY_LABEL.get(label),
            "kb_id": _get_kb_id(group[0]),
        }
        for (label, _), group in groups.items()
    ]


def _get_kb_id(span: Span) -> str | None:
    return None if span.kb_id_ in ("", "NIL") else span.kb_id_  # spaCy's entity linker writes NIL


def _create_span(doc: Doc, entity: qa4ie.Entity, mention: qa4ie.Mention) -> Span | None:
    if entity.type == "VALUE" and not entity.custom_type:  # an answer that is not a name
        return None
    label, kb_id, span_id = entity.custom_type or entity.type, entity.kb_id or "", entity.key or ""
    return doc.char_span(mention.start, mention.end, label, kb_id, alignment_mode="expand", span_id=span_id)


def _get_result(doc: Doc) -> qa4ie.ExtractionResponse | None:
    return qa4ie.ExtractionResponse.model_validate_json(doc._.qa4ie_json) if doc._.qa4ie_json else None


def _get_triples(doc: Doc) -> list[qa4ie.Triple]:
    return result.triples if (result := _get_result(doc)) else []


Doc.set_extension("qa4ie_date", default=None, force=True)
Doc.set_extension("qa4ie_json", default=None, force=True)
Doc.set_extension("qa4ie", getter=_get_result, force=True)
if not Doc.has_extension("triples"):  # another package may own the name
    Doc.set_extension("triples", getter=_get_triples)
