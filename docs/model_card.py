"""Writes the model card's reliability.png and f1-by-relation.csv from two reports of `qa4ie evaluate`.

python docs/model_card.py GIVEN_ENTITIES.json RAW_TEXT.json
"""

import csv
import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from qa4ie_model.relations import load_built_in_relations

given, raw = (json.loads(Path(name).read_bytes()) for name in sys.argv[1:])

figure = Figure(figsize=(4.5, 4), layout="constrained")
axes = figure.subplots()
axes.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
for name, report in ("entities given", given), ("raw text", raw):
    bins = report["calibration"]
    axes.plot([b["confidence"] for b in bins], [b["precision"] for b in bins], "o-", label=name)
axes.set(xlabel="confidence", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
axes.legend()
figure.savefig(Path(__file__).with_name("reliability.png"), dpi=110)

relations = load_built_in_relations()
with Path(__file__).with_name("f1-by-relation.csv").open("w", encoding="utf-8", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["relation", "label", "gold_triples", "f1_given_entities", "f1_raw_text"])
    for relation_id, scores in sorted(given["by_relation"].items(), key=lambda item: -item[1]["gold"]):
        f1_scores = [round(100 * report["by_relation"][relation_id]["f1"]) for report in (given, raw)]
        writer.writerow([relation_id, relations[relation_id].label, scores["gold"], *f1_scores])
