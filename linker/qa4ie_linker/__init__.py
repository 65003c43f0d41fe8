"""Entity linking (step 4): maps a document's entities to ids in Wikidata or in a user's catalogues."""

from qa4ie_linker.knowledge_base import KnowledgeBase
from qa4ie_linker.linker import Linker
from qa4ie_linker.types import DocumentEntity, KnowledgeBaseError, Link, NameMatch

__all__ = ["DocumentEntity", "KnowledgeBase", "KnowledgeBaseError", "Link", "Linker", "NameMatch"]
