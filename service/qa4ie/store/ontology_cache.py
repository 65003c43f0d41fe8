"""Caches the ontology and reloads its saved relations and entity types from the database when they may have changed."""

import time
from dataclasses import dataclass

from qa4ie.core.metrics import CACHE_LOOKUPS
from qa4ie.pipeline.ontology import Ontology
from qa4ie.store import relations
from qa4ie.store.database import Database

# A replica that cannot reach Redis cannot publish an invalidation, so cached entries also expire.
TTL_SECONDS = 0.5


@dataclass(frozen=True)
class _Snapshot:
    ontology: Ontology
    generation: int
    loaded_at: float


class OntologyCache:
    def __init__(self, database: Database, built_in: Ontology, redis_url: str | None) -> None:
        self._database = database
        self._generation = 0
        self.redis = None
        if redis_url:
            from qa4ie.store.redis_client import RedisClient

            self.redis = RedisClient(redis_url, self._invalidate)
            built_in = built_in.with_shared_cache(self.redis.get_or_compute)
        self._snapshot = _Snapshot(built_in, -1, 0)

    @property
    def latest(self) -> Ontology:
        """The most recently loaded ontology, without revalidation."""
        return self._snapshot.ontology

    def get_current(self, *, from_database: bool = False) -> Ontology:
        """Return the current ontology, from the cache if Redis is available and `from_database` is false."""
        snapshot, generation, now = self._snapshot, self._generation, time.monotonic()
        is_subscribed = self.redis and self.redis.is_available and not from_database
        if is_subscribed and snapshot.generation == generation and now - snapshot.loaded_at < TTL_SECONDS:
            CACHE_LOOKUPS.labels("ontology", "hit").inc()
            return snapshot.ontology
        with self._database.begin_read() as connection:
            saved, entity_types = relations.list_relations(connection), relations.list_entity_types(connection)
        cached = snapshot.ontology
        is_same = (saved, entity_types) == (list(cached.saved.values()), list(cached.entity_types.values()))
        CACHE_LOOKUPS.labels("ontology", "confirmed" if is_same else "miss").inc()
        ontology = cached if is_same else cached.with_saved(saved, entity_types)
        self._snapshot = _Snapshot(ontology, generation, now)
        return ontology

    def notify_changed(self) -> None:
        """Invalidate this cache and those of the other replicas."""
        self._invalidate()
        if self.redis:
            self.redis.publish_change()

    def close(self) -> None:
        if self.redis:
            self.redis.close()

    def _invalidate(self) -> None:
        self._generation += 1
