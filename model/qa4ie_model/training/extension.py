"""Adds relations to a reader that cannot answer questions, or by a recipe's `extends`.

A copy of the network is trained on them and answers only them, so the reader's other answers do not change.
"""

from dataclasses import replace
from pathlib import Path

from qa4ie_model.data.corpus import LabelledDocument, read_corpus
from qa4ie_model.errors import ModelError
from qa4ie_model.modeling.weights import Weights, create_network, load_weights
from qa4ie_model.relations import Relation, get_word_relation_indexes
from qa4ie_model.training.recipe import DataSource, Recipe, Stage

DEFAULT_TOTAL_EXAMPLES = 2000  # by default, passes times examples is about this number
SYNTHETIC_ROW_COUNT = 1200


def build_extension_recipe(base_recipe: Recipe, reader_directory: Path, passes: int | None) -> Recipe:
    """Build the recipe that adds relations to an existing reader.

    Args:
        base_recipe: A one-stage recipe that would train a new reader on the same files.
        reader_directory: The reader to extend.
        passes: The number of passes over the files, or None to derive it from their size.

    Returns:
        The recipe.

    Raises:
        ModelError: The files have no relation that the reader lacks.
    """
    (stage,) = base_recipe.stages
    if not _find_new_relations(base_recipe, load_weights(reader_directory)):
        raise ModelError("The reader already has every relation in these files, so there is nothing to add.")
    passes = passes or max(DEFAULT_TOTAL_EXAMPLES // len(_read_examples(base_recipe)), 3)
    sources = (
        *(
            replace(source, passes=passes, relabel=True, unlisted_weight=0.1 if source.sparse else 1)
            for source in stage.sources
        ),
        # Without negative text, the copy would predict the new relations in every sentence.
        DataSource(synthetic_rows=SYNTHETIC_ROW_COUNT, unlisted_weight=0.3),
    )
    added = Stage(name="added", sources=sources, encoder_learning_rate=8e-5, head_learning_rate=1.5e-3)
    return replace(base_recipe, stages=(added,), extends=str(reader_directory))


def extend_weights(base: Weights, trained: Weights, recipe: Recipe) -> Weights:
    """Return `base` plus a copy of `trained` that is restricted to the new relations in `recipe`'s files."""
    new_relations = _find_new_relations(recipe, base)
    new_indexes = [index for index, relation in enumerate(trained.relations) if relation.id in new_relations]
    relations = tuple(replace(trained.relations[index], calibrated=False) for index in new_indexes)
    return append_added_weights(
        base, select_relations(replace(trained, calibration=base.calibration), new_indexes, relations)
    )


def select_relations(weights: Weights, indexes: list[int], relations: tuple[Relation, ...]) -> Weights:
    """Return a copy of `weights` with only `relations`, which take the vectors of its relations at `indexes`."""
    word_indexes = get_word_relation_indexes(weights.relations)
    rows = {
        **dict.fromkeys(("relations", "inference_offset", "qualifiers.relation"), indexes),
        "word_pointer.relations": [word_indexes.index(index) for index in indexes if index in word_indexes],
    }
    network = create_network(weights.network.config, relations)
    network.load_state_dict(
        {
            name: tensor[rows.get(name.rpartition(".")[0], slice(None))]
            for name, tensor in weights.network.state_dict().items()
        }
    )
    return Weights(network, weights.vocabulary, relations, weights.calibration, capabilities=weights.capabilities)


def append_added_weights(weights: Weights, extension: Weights) -> Weights:
    return replace(weights, added=append_added_weights(weights.added, extension) if weights.added else extension)


def _read_examples(recipe: Recipe) -> list[LabelledDocument]:
    paths = [source.path for stage in recipe.stages for source in stage.sources if not source.synthetic_rows]
    return [document for path in paths for document in read_corpus(Path(path))]


def _find_new_relations(recipe: Recipe, base: Weights) -> set[str]:
    return {triple.relation for document in _read_examples(recipe) for triple in document.triples} - get_relation_ids(
        base
    )


def get_relation_ids(weights: Weights) -> set[str]:
    return {relation.id for relation in weights.relations} | (
        get_relation_ids(weights.added) if weights.added else set()
    )
