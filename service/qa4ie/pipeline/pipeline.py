"""The four extraction steps. The HTTP API, the Python API, the command line and Ray all call `Pipeline.run`."""

from collections.abc import Collection, Mapping, Sequence
from math import ceil

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.core.metrics import STEP_SECONDS
from qa4ie.core.settings import Settings
from qa4ie.pipeline.custom_types import TypesBySpan, get_custom_type
from qa4ie.pipeline.dateline import find_dateline_date
from qa4ie.pipeline.entities import serialize_entity
from qa4ie.pipeline.entity_keys import assign_identity_keys
from qa4ie.pipeline.field_labels import remove_mislabelled_facts
from qa4ie.pipeline.inverses import Fact, merge_duplicates
from qa4ie.pipeline.ner import Recognizer, SpacyModelRecognizer, TaggingHeadRecognizer
from qa4ie.pipeline.ontology import Ontology, RelationSelection
from qa4ie.pipeline.ownership import ACQUIRED, OWNED_BY, OWNER_OF, derive_ownership
from qa4ie.pipeline.reading import read_facts
from qa4ie.pipeline.recognition import RecognizedEntities, find_entities
from qa4ie.pipeline.response_builder import build_response
from qa4ie.pipeline.result import ExtractedEntity, ExtractionResult
from qa4ie.pipeline.starter_notice import StarterNotice
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.relations import CustomRelation
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.schemas.response import Response, ResponseEntity, Versions
from qa4ie_linker import DocumentEntity, KnowledgeBase, Link, Linker
from qa4ie_model.devices import choose_device
from qa4ie_model.entities import TYPES, Entity, get_mention_text
from qa4ie_model.hub import resolve_reader
from qa4ie_model.inference.protocol import ReaderProtocol
from qa4ie_model.loading import load_reader
from qa4ie_model.queries import Queries

_PROMPTS_PER_PASS = 8  # questions or type labels of a typical length


class Pipeline:
    """Recognizes entities, proposes relations, answers the queries and links the entities. Thread-safe."""

    def __init__(self, reader: ReaderProtocol, recognizer: Recognizer, linker: Linker) -> None:
        self.reader = reader
        self.recognizer = recognizer
        self.ontology = Ontology(reader.relations, reader.threshold)
        self.linker = linker
        self._starter_notice = StarterNotice()

    @classmethod
    def load(cls, settings: Settings, linker: Linker | None = None) -> Pipeline:
        """Load the reader and recognizer that `settings` selects. `linker` defaults to the one in its `data_dir`.

        Raises:
            ModelError: The reader cannot be loaded, or the device is unavailable.
            SetupError: The spaCy model cannot be loaded.
        """
        return cls(
            load_reader(
                resolve_reader(settings.model or "small"), choose_device(settings.device), exported=settings.int8
            ),
            SpacyModelRecognizer(settings.spacy_model) if settings.spacy_model else TaggingHeadRecognizer(),
            linker or Linker(settings.data_dir),
        )

    def extract(self, request: ExtractionRequest) -> Response:
        """Return the response to `request`, using only the built-in ontology and storing nothing."""
        return build_response(request, self.run(request, self.ontology), self.ontology)

    def run(self, request: ExtractionRequest, ontology: Ontology) -> ExtractionResult:
        """Run the four steps on one document.

        Args:
            request: The document and its options.
            ontology: The available relations.

        Returns:
            The linked entities and the facts, including those below the request's threshold that the store retains.

        Raises:
            InputError: A requested relation or entity type is unknown, or the reader does not support it.
        """
        text, knowledge_base = request.text, self.linker.snapshot()
        selection, entity_types = self._resolve_schema(request, ontology, knowledge_base)
        date = request.date or find_dateline_date(text)
        with STEP_SECONDS.labels("encode").time():
            encoded = self.reader.encode(text)
        with STEP_SECONDS.labels("entities").time():
            recognized = find_entities(
                self.reader, self.recognizer, knowledge_base, request, encoded, entity_types, date
            )
        queries = self._propose_relations(text, recognized, ontology, selection.requested_ids, knowledge_base)
        with STEP_SECONDS.labels("read").time():
            entities, facts = read_facts(
                self.reader, encoded, recognized, queries, selection.custom_relations, request.threshold, date
            )
            facts = self._add_derived_facts(
                remove_mislabelled_facts(text, entities, facts), recognized, ontology, selection
            )
        linked = self.link_entities(
            text, request.text_digest, entities, request.links, facts, knowledge_base, recognized.custom_types, date
        )

        extracted = tuple(
            ExtractedEntity(
                entity, index >= len(recognized.entities), index in (recognized.subjects or ()), index in request.links
            )
            for index, entity in enumerate(linked)
        )
        versions = self.get_versions(ontology, knowledge_base)
        return ExtractionResult(extracted, tuple(facts), recognized.absent_subjects, versions, date)

    def get_versions(self, ontology: Ontology, knowledge_base: KnowledgeBase | None = None) -> Versions:
        """Return the versions of the reader, `ontology` and `knowledge_base` (by default, the current one)."""
        kb = (knowledge_base or self.linker.snapshot()).version
        return Versions(model=self.reader.version, kb=kb, ontology=ontology.version)

    def warm_up(self) -> None:
        """Run one extraction, so that the first request does not wait for files to open or memory to be allocated."""
        self.extract(ExtractionRequest(text="Ada Brenner founded Quillon Mills in Leeds in May 1999. " * 12))

    def add_starter_notice(self, response: Response) -> Response:
        """Return `response`, with a warning if it is the first with unlinked names under the starter knowledge base."""
        response["warnings"] += self._starter_notice.take_warnings(self.linker.snapshot(), response["entities"])
        return response

    def count_encoder_passes(self, request: ExtractionRequest, ontology: Ontology) -> int:
        """Estimate how many times the encoder reads the text of `request`. An invalid request counts as one pass."""
        try:
            relations = ontology.resolve_relations(request.relations).custom_relations
            entity_types = ontology.resolve_entity_types(
                request.entity_types, relations, self.linker.snapshot().custom_types
            )
        except InputError:
            return 1
        questions_per_pass = _PROMPTS_PER_PASS if "multiple_questions" in self.reader.capabilities else 1
        return 1 + ceil(len(relations) / questions_per_pass) + ceil(len(entity_types) / _PROMPTS_PER_PASS)

    def validate_request(self, request: ExtractionRequest, ontology: Ontology) -> None:
        """Raise the InputError that `run` would raise for the relations and entity types of `request`."""
        self._resolve_schema(request, ontology, self.linker.snapshot())

    def validate_custom_relations(
        self, custom_relations: Sequence[CustomRelation], ontology: Ontology | None = None
    ) -> None:
        """Check that the reader can answer the question of each of `custom_relations`.

        Args:
            custom_relations: The relations to check.
            ontology: If given, their `subjects` and `objects` must be built-in, catalogue or its saved types.

        Raises:
            InputError: The reader does not support questions, a question is too long, or a type is unknown.
        """
        for relation in custom_relations:
            if not self.reader.supports_questions:
                raise InputError(ErrorCode.UNKNOWN_RELATION, "This reader was not trained to answer new relations.")
            if not self.reader.fits_question(relation.to_question()):
                detail = f"The question of {relation.id!r} is too long: the limit is about 100 words."
                raise InputError(ErrorCode.TOO_LARGE, detail)
            if ontology:
                _validate_relation_types(relation, ontology.entity_types.keys() | self.linker.snapshot().custom_types)

    def validate_entity_types(self, entity_types: Sequence[CustomEntityType]) -> None:
        """Raise InputError unless the reader can find `entity_types` by their labels."""
        if entity_types and "entity_types" not in self.reader.capabilities:
            hint = "Use the bundled reader, or import the entities as a catalogue with a `type` column."
            detail = f"entity_types: this reader was not trained to find a custom type such as {entity_types[0].id!r}."
            raise InputError(ErrorCode.INVALID_REQUEST, f"{detail} {hint}")

    def _resolve_schema(
        self, request: ExtractionRequest, ontology: Ontology, knowledge_base: KnowledgeBase
    ) -> tuple[RelationSelection, list[CustomEntityType]]:
        selection = ontology.resolve_relations(request.relations)
        relations, catalogue_types = selection.custom_relations, knowledge_base.custom_types
        entity_types = ontology.resolve_entity_types(request.entity_types, relations, catalogue_types)
        self.validate_custom_relations(relations)
        self.validate_entity_types(entity_types)
        for relation in request.new_relations:
            known_ids = {*(type_.id for type_ in entity_types), *catalogue_types, *request.custom_types.values()}
            _validate_relation_types(relation, known_ids)
        return selection, entity_types

    @STEP_SECONDS.labels("propose").time()
    def _propose_relations(
        self,
        text: str,
        recognized: RecognizedEntities,
        ontology: Ontology,
        requested_ids: frozenset[str] | None,
        knowledge_base: KnowledgeBase,
    ) -> list[Queries]:
        """Return the queries of each entity. Ownership needs every acquisition, even an unrequested one."""
        classes = knowledge_base.find_unambiguous_classes(to_linker_entities(text, recognized.entities))
        needs_acquisitions = requested_ids is None or not requested_ids.isdisjoint((OWNED_BY, OWNER_OF))
        extra_ids = frozenset([ACQUIRED] if needs_acquisitions else ())
        selected_ids = (requested_ids if recognized.is_subject(index) else frozenset() for index in range(len(classes)))
        return [
            Queries(index, ontology.propose_relations(entity.type, classes[index], ids, extra_ids))
            for index, (entity, ids) in enumerate(zip(recognized.entities, selected_ids, strict=True))
        ]

    def _add_derived_facts(
        self, facts: list[Fact], recognized: RecognizedEntities, ontology: Ontology, selection: RelationSelection
    ) -> list[Fact]:
        selected_ids = ontology.defaults if selection.requested_ids is None else selection.requested_ids

        def is_requested(subject: int, relation_id: str) -> bool:
            return relation_id in selected_ids and recognized.is_subject(subject)

        return merge_duplicates(derive_ownership(facts, is_requested), self.reader.threshold)

    @STEP_SECONDS.labels("link").time()
    def link_entities(
        self,
        text: str,
        text_digest: str,
        entities: Sequence[Entity],
        request_links: Mapping[int, Link],
        facts: Sequence[Fact],
        knowledge_base: KnowledgeBase,
        custom_types: TypesBySpan,
        date: str | None = None,
    ) -> list[ResponseEntity]:
        """Run step 4: link the entities and assign their keys.

        Args:
            text: The document text.
            text_digest: The digest of the original document text.
            entities: The entities to link.
            request_links: Links supplied by the request, by entity index. They override the linker's.
            facts: The document's facts, which the linker uses as context.
            knowledge_base: The snapshot to link to.
            custom_types: The custom types of the mentions.
            date: The document's date, against which relative dates are resolved.

        Returns:
            The entities in response form, in the same order.
        """
        # The reader's threshold is used, not the request's, so that links do not depend on the request's threshold.
        confident_triples = [
            (fact.subject, fact.relation, fact.object) for fact in facts if fact.confidence >= self.reader.threshold
        ]
        links = knowledge_base.link(text, to_linker_entities(text, entities), confident_triples)
        linked = [
            serialize_entity(
                text,
                text_digest,
                entity,
                request_links.get(index, link),
                custom_type=get_custom_type(entity, custom_types),
                document_date=date,
            )
            for index, (entity, link) in enumerate(zip(entities, links, strict=True))
        ]
        return assign_identity_keys(linked, facts, self.reader.threshold)


def _validate_relation_types(relation: CustomRelation, custom_ids: Collection[str]) -> None:
    for field, ids in (("subjects", relation.subjects), ("objects", relation.objects)):
        if unknown_ids := [id_ for id_ in ids if id_ not in TYPES and id_ not in custom_ids]:
            known = ", ".join([*TYPES, *sorted(custom_ids)[:50]])
            detail = f"{field}: the relation {relation.id!r} names the unknown type {unknown_ids[0][:100]!r}."
            raise InputError(ErrorCode.INVALID_REQUEST, f"{detail} Define it in `entity_types`, or use one of {known}.")


def to_linker_entities(text: str, entities: Sequence[Entity]) -> list[DocumentEntity]:
    """Convert `entities`, whose offsets refer to `text`, to the linker's input type."""
    return [
        DocumentEntity(
            type=entity.type or "MISC",
            names=tuple(get_mention_text(text, mention) for mention in entity.mentions),
            spans=tuple((mention[0][0], mention[-1][1]) for mention in entity.mentions),
        )
        for entity in entities
    ]
