"""Converts results to a DataFrame and a NetworkX graph. Needs the extras `pandas` and `networkx`."""

import networkx

import qa4ie

results = list(qa4ie.load().extract_many(["Marie Curie was born in Warsaw.", "Ada Brenner was born in Warsaw."]))

print(qa4ie.to_pandas(results)[["subject", "relation", "object", "confidence"]])
print(networkx.shortest_path(qa4ie.to_networkx(results).to_undirected(), "Marie Curie", "Ada Brenner"))
