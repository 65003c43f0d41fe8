"""Groups profiles into entities. The result depends on the profiles and their counts, never on their order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from qa4ie.store.identity.profiles import Profile

_NAME_ATTRIBUTES = frozenset({"legal_form", "generation", "middle_name"})
# No shared feature outweighs a difference in one of these.
_DECISIVE_ATTRIBUTES = _NAME_ATTRIBUTES | {"birth_date", "death_date"}
_PREFIX_ATTRIBUTES = ("_date", "middle_name")  # "1867" agrees with "1867-11-07", and "W" with "Walker"
# A profile that fits several namesakes joins one only if that has this many times the documents of the next.
_DOMINANCE_RATIO = 3


@dataclass(eq=False)
class _Cluster:
    profiles: list[Profile]
    document_count: int
    attributes: dict[str, set[str]] = field(default_factory=dict)
    parent: _Cluster | None = None

    def find_root(self) -> _Cluster:
        root = self
        while root.parent:
            root = root.parent
        return root

    def absorb(self, other: _Cluster) -> None:
        other.parent = self
        self.profiles += other.profiles
        self.document_count += other.document_count
        for attribute, values in other.attributes.items():
            self.attributes.setdefault(attribute, set()).update(values)

    def find_conflicts(self, other: _Cluster) -> set[str]:
        return {
            attribute
            for attribute in self.attributes.keys() & other.attributes.keys()
            if not _has_common_value(attribute, self.attributes[attribute], other.attributes[attribute])
        }


def cluster_profiles(document_counts: Mapping[Profile, int]) -> list[list[Profile]]:
    """Partition profiles into entities.

    Profiles of one name are joined first if they share a feature, and then if nothing contradicts it. Finally, a name
    is joined to the entity that has it as an alias.

    Args:
        document_counts: The number of documents with each profile. It must include all profiles that are connected
            through their names and aliases.
    """
    profiles_by_name = defaultdict(list)
    for profile in sorted(document_counts):
        profiles_by_name[profile.name].append(profile)
    clusters_by_name = {}
    for name, profiles in profiles_by_name.items():
        clusters = [_create_cluster(profile, document_counts[profile]) for profile in profiles]
        if len(clusters) > 1:
            clusters = _join_by_features(clusters)
            unproven = [c for c in clusters if all(profile.needs_evidence for profile in c.profiles)]
            clusters = unproven + _join_by_name([c for c in clusters if not all(p.needs_evidence for p in c.profiles)])
        clusters_by_name[name] = clusters
    _join_by_aliases(clusters_by_name)
    return [cluster.profiles for clusters in clusters_by_name.values() for cluster in clusters if not cluster.parent]


def _create_cluster(profile: Profile, document_count: int) -> _Cluster:
    cluster = _Cluster([profile], document_count)
    for attribute, value in profile.attributes:
        cluster.attributes.setdefault(attribute, set()).add(value)
    return cluster


def _has_common_value(attribute: str, first: set[str], second: set[str]) -> bool:
    if not first.isdisjoint(second):
        return True
    return attribute.endswith(_PREFIX_ATTRIBUTES) and any(
        one.startswith(other) or other.startswith(one) for one in first for other in second
    )


def _join_by_features(clusters: Sequence[_Cluster]) -> list[_Cluster]:
    clusters_by_feature: defaultdict[str, list[_Cluster]] = defaultdict(list)
    for cluster in clusters:
        profile = cluster.profiles[0]
        exact_dates = (f"{name} {value}" for name, value in profile.attributes if "_date" in name and len(value) == 10)
        for feature in (*profile.features, *exact_dates):
            for other in clusters_by_feature[feature]:
                root, other_root = cluster.find_root(), other.find_root()
                if root is not other_root and _DECISIVE_ATTRIBUTES.isdisjoint(root.find_conflicts(other_root)):
                    larger, smaller = sorted((other_root, root), key=lambda c: -len(c.profiles))
                    larger.absorb(smaller)
            if all(other.find_root() is not cluster.find_root() for other in clusters_by_feature[feature]):
                clusters_by_feature[feature].append(cluster)
    return [cluster for cluster in clusters if not cluster.parent]


def _join_by_name(clusters: Sequence[_Cluster]) -> list[_Cluster]:
    by_attributes: dict[object, _Cluster] = {}
    for cluster in clusters:
        signature = frozenset((attribute, frozenset(values)) for attribute, values in cluster.attributes.items())
        if (first := by_attributes.setdefault(signature, cluster)) is not cluster:
            first.absorb(cluster)
    distinct = list(by_attributes.values())
    contested = {cluster for pair in combinations(distinct, 2) if pair[0].find_conflicts(pair[1]) for cluster in pair}
    # The namesakes are established first, so that a less specific cluster sees all that it fits.
    distinct.sort(key=lambda cluster: (cluster not in contested, -len(cluster.attributes), -cluster.document_count))
    namesakes: list[_Cluster] = []
    undecided: list[_Cluster] = []
    for cluster in distinct:
        compatible = [namesake for namesake in namesakes if not namesake.find_conflicts(cluster)]
        if not compatible:
            namesakes.append(cluster)
        elif target := _find_dominant(compatible) or next(
            (c for c in undecided if not c.find_conflicts(cluster)), None
        ):
            target.absorb(cluster)
        else:
            undecided.append(cluster)
    return namesakes + undecided


def _join_by_aliases(clusters_by_name: Mapping[str, Sequence[_Cluster]]) -> None:
    """An alias joins one entity at most, so "ABC" never connects two broadcasters."""
    claimants_by_alias = defaultdict(list)
    for clusters in clusters_by_name.values():
        for cluster in clusters:
            for alias in {alias for profile in cluster.profiles for alias in profile.aliases}:
                claimants_by_alias[alias].append(cluster)
    for alias in sorted(claimants_by_alias.keys() & clusters_by_name.keys(), key=lambda name: (-len(name), name)):
        named = _find_roots(clusters_by_name[alias])
        matches = [
            (claimant, cluster)
            for claimant in _find_roots(claimants_by_alias[alias])
            for cluster in named
            if claimant.find_conflicts(cluster) <= _NAME_ATTRIBUTES
        ]
        if claimant := _find_dominant(_find_roots(claimant for claimant, _ in matches)):
            match = _find_dominant([cluster for other, cluster in matches if other is claimant])
            if match and match is not claimant:
                claimant.absorb(match)


def _find_roots(clusters: Iterable[_Cluster]) -> list[_Cluster]:
    return list(dict.fromkeys(cluster.find_root() for cluster in clusters))


def _find_dominant(clusters: Sequence[_Cluster]) -> _Cluster | None:
    ranked = sorted(clusters, key=lambda cluster: -cluster.document_count)
    if len(ranked) > 1 and ranked[0].document_count < _DOMINANCE_RATIO * ranked[1].document_count:
        return None
    return ranked[0] if ranked else None
