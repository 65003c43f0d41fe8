"""Merges mentions into entities: by the network's scores inside a window, and by name across windows."""

from collections.abc import Iterable, Sequence
from statistics import mode

import numpy as np

from qa4ie_model.entities import Entity, get_mention_text
from qa4ie_model.preprocessing.mention_groups import MentionGroup, Name, normalize_name
from qa4ie_model.preprocessing.text import FloatArray


def cluster_mentions(probabilities: FloatArray) -> list[list[int]]:
    """probabilities [mentions, mentions] -> clusters with a mean probability of 0.5 or more"""
    # SciPy's average linkage gives the same, but its import alone is a tenth of the service's start.
    average, groups = probabilities.astype(np.float64), {index: [index] for index in range(len(probabilities))}
    np.fill_diagonal(average, -np.inf)
    while average.flat[best := int(average.argmax())] >= 0.5:
        a, b = sorted(divmod(best, len(probabilities)))
        fraction = len(groups[a]) / (len(groups[a]) + len(groups[b]))
        average[a] = average[:, a] = fraction * average[a] + (1 - fraction) * average[b]
        average[b] = average[:, b] = -np.inf
        groups[a] += groups.pop(b)
    return [sorted(indexes) for indexes in groups.values()]


def merge_mentions(
    text: str, mentions: Sequence[Entity], scored: Iterable[tuple[MentionGroup, FloatArray]]
) -> list[Entity]:
    """`mentions` are entities of one mention each, and `scored` their groups in text order."""
    names = [normalize_name(get_mention_text(text, mention.mentions[0])) for mention in mentions]
    owner: dict[int, int] = {}
    members: list[list[int]] = []
    # The most recent entity with a name wins.
    by_name: dict[tuple[str | None, Name], int] = {}
    by_short_name: dict[Name, int] = {}

    for group, probabilities in scored:
        short_names: dict[Name, int] = {}
        for cluster in cluster_mentions(probabilities):
            indexes = group.entities[group.owner[cluster]].tolist()
            longest = max(indexes, key=lambda index: len(names[index]))
            type_, name = _get_majority_type([mentions[index] for index in indexes]), names[longest]
            # Overlapping windows share mentions, which is stronger evidence than a name.
            if votes := [owner[index] for index in indexes if index in owner]:
                entity = mode(votes)
            elif (type_, name) in by_name:
                entity = by_name[type_, name]
            elif type_ == "PER" and name in by_short_name:
                entity = by_short_name[name]
            else:
                entity = len(members)
                members.append([])
            for index in indexes:
                if index not in owner:
                    owner[index] = entity
                    members[entity].append(index)
                by_name[type_, names[index]] = owner[index]
            if type_ == "PER":
                short_names |= {name[:1]: entity, name[-1:]: entity, (name[0], name[-1]): entity}
        # Updated per group, since inside a group the network has already scored the short names.
        by_short_name |= short_names

    return [_join_mentions([mentions[index] for index in sorted(indexes)]) for indexes in sorted(members, key=min)]


def _get_majority_type(mentions: list[Entity]) -> str | None:
    return mode([mention.type for mention in mentions])


def _join_mentions(mentions: list[Entity]) -> Entity:
    confidences = [mention.confidence for mention in mentions if mention.confidence is not None]
    return Entity(
        _get_majority_type(mentions), tuple(mention.mentions[0] for mention in mentions), max(confidences, default=None)
    )
