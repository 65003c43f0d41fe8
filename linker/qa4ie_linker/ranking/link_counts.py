"""How often each name links to each Wikidata entity in labelled text. `qa4ie_linker.training.fit` builds the table."""

import gzip
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

UNLINKED = ""  # the id under which mentions without a knowledge-base entry are counted

CountsByKey = Mapping[str, Mapping[str, int]]  # by full key, then by id


@dataclass(frozen=True)
class LinkCounts:
    """Counts from two sources, kept apart because Wikipedia's tables over-represent sport."""

    documents: CountsByKey  # the number of labelled documents
    tables: CountsByKey  # the number of links in Wikipedia's tables

    @cached_property
    def entity_documents(self) -> Counter[str]:
        """The number of labelled documents that mention each id, under any name."""
        return Counter(entry_id for counts in self.documents.values() for entry_id in Counter(counts).elements())

    def get_ids(self, key: str) -> list[str]:
        """Return the ids that the name with full key `key` links to most often."""
        if key not in self.documents and key not in self.tables:
            return []
        counts = Counter(self.documents.get(key, {})) + Counter(self.tables.get(key, {}))
        return [entry_id for entry_id, _ in counts.most_common(4) if entry_id != UNLINKED]


NO_LINK_COUNTS = LinkCounts({}, {})


def save_link_counts(counts: LinkCounts, path: Path) -> None:
    path.write_bytes(
        gzip.compress(
            json.dumps(
                {"documents": counts.documents, "tables": counts.tables}, separators=(",", ":"), sort_keys=True
            ).encode(),
            mtime=0,
        )
    )


def load_link_counts(path: Path) -> LinkCounts:
    return LinkCounts(**json.loads(gzip.decompress(path.read_bytes())))
