"""Writes the triples of `triplet-extract`, a port of Stanford OpenIE, as `qa4ie evaluate --predictions` takes them.

That package is under the GPL, so this runs in a separate environment and imports nothing from qa4ie:

PYTHON benchmarks/open_ie.py < documents.jsonl > predictions.jsonl
"""

import json
import sys
import time

from triplet_extract import OpenIEExtractor


def main() -> None:
    extractor = OpenIEExtractor()
    extractor.extract_triplet_objects("Ada founded a mill.")  # its models load on first use
    for line in sys.stdin.buffer:
        start_time = time.perf_counter()
        triples = [
            {
                "subject": {"name": triplet.subject},
                "relation": {"label": triplet.relation},
                "object": {"name": triplet.object},
                "confidence": float(triplet.confidence),
            }
            for triplet in extractor.extract_triplet_objects(json.loads(line)["text"])
        ]
        print(json.dumps({"triples": triples, "seconds": time.perf_counter() - start_time}))


if __name__ == "__main__":
    main()
