"""Converts entities to and from the form that responses and the store use."""

from qa4ie.pipeline.entity_keys import make_unlinked_key
from qa4ie.pipeline.literals import LITERAL_TYPES, read_literal
from qa4ie.schemas.response import ResponseEntity, ResponseMention, Value
from qa4ie_linker import Link
from qa4ie_model.entities import VALUE, Entity, Mention, get_mention_text


def serialize_entity(
    text: str,
    text_digest: str,
    entity: Entity,
    link: Link | None,
    *,
    custom_type: str | None = None,
    document_date: str | None = None,
) -> ResponseEntity:
    """Convert an entity to its response form.

    Args:
        text: The document text.
        text_digest: The digest of `text`, which scopes the key of an entity whose name is ambiguous.
        entity: The entity's type and mentions.
        link: Its knowledge base link, if any.
        custom_type: The id of its custom type. By default, that of its catalogue entry.
        document_date: The ISO 8601 date against which a relative date is resolved.

    Returns:
        The entity with its name and key, or its parsed value if it is a date or a number.
    """
    names = [get_mention_text(text, mention) for mention in entity.mentions]
    name = max(names, key=lambda name: name.count(" "))
    custom_type = custom_type or (link.custom_type if link else None)
    type_ = entity.type or "MISC"
    value: Value = None
    key = unit = None
    if type_ in LITERAL_TYPES:
        name, value, unit = read_literal(text, type_, entity.mentions[names.index(name)], document_date)
    elif link:
        key = f"{link.source}:{link.id}"
    else:
        # A term such as "metformin" is the same in every document, like any other common noun.
        key = make_unlinked_key(
            VALUE if custom_type and type_ == "MISC" else type_, name, f"{text_digest} {entity.mentions[0]}"
        )
    serialized: ResponseEntity = {
        "key": key,
        "name": name,
        "type": type_,
        "custom_type": custom_type,
        "kb_id": link.id if link else None,
        "kb_label": link.label if link else None,
        "kb_source": link.source if link else None,
        "link_confidence": round(link.confidence, 4) if link else None,
        "value": value,
        "unit": unit,
        "mentions": [_serialize_mention(text, mention) for mention in entity.mentions],
    }
    if key and link and link.same_as:
        serialized["same_as"] = link.same_as
    return serialized


def get_link(entity: ResponseEntity) -> Link | None:
    """Return the knowledge base link of `entity`, or None if it is unlinked."""
    if entity["kb_id"] is None:
        return None
    source, label = entity["kb_source"] or "", entity["kb_label"] or ""
    return Link(source, entity["kb_id"], label, entity["link_confidence"] or 0, entity.get("same_as"))


def get_fragments(mention: ResponseMention) -> Mention:
    """Return the spans of `mention`. A discontinuous mention has several."""
    return tuple(mention["pieces"]) if "pieces" in mention else ((mention["start"], mention["end"]),)


def _serialize_mention(text: str, mention: Mention) -> ResponseMention:
    start, end = mention[0][0], mention[-1][1]
    serialized = ResponseMention(text=text[start:end], start=start, end=end)
    if len(mention) > 1:
        serialized["pieces"] = list(mention)
    return serialized
