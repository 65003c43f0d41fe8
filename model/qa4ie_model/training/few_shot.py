"""Adds relations to a reader from a few dozen examples, starting from its answers to their questions.

A copy of the network is tuned to answer only those questions, so the reader's other answers do not change.
"""

import copy
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from qa4ie_model.data.corpus import LabelledDocument, read_corpus, write_corpus
from qa4ie_model.data.metrics import OverlapLabels, compute_precision_recall_f1, score_answers
from qa4ie_model.entities import NAME_TYPES, TYPES, VALUE
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.reader import Reader
from qa4ie_model.modeling.weights import Weights, load_weights, save_weights
from qa4ie_model.preprocessing.text import SUBJECT
from qa4ie_model.relations import QUESTION_RELATION, Question, Relation
from qa4ie_model.training.extension import append_added_weights, get_relation_ids, select_relations
from qa4ie_model.training.pseudo_labels import add_predicted_entities
from qa4ie_model.training.recipe import DataSource, Recipe, Stage
from qa4ie_model.training.run import create_context, prepare_stage_directory
from qa4ie_model.training.stages import train_stage

HELD_OUT_INTERVAL = 5  # one example in this many
DEFAULT_TOTAL_EXAMPLES = 480  # by default, passes times examples is about this number
MIN_PASSES = 3
_SUBJECT_TYPES = tuple(type_ for type_ in NAME_TYPES if type_ not in ("TIME", "NUM"))


def train_few_shot(
    files: Sequence[Path],
    reader_directory: Path,
    output_directory: Path,
    device: torch.device,
    *,
    sparse_files: Sequence[Path] = (),
    validation_file: Path | None = None,
    passes: int | None = None,
) -> Path:
    """Add the relations of `files` that a reader lacks.

    Args:
        files: Corpus files that list every true triple of the new relations.
        reader_directory: The reader to extend. It must answer questions.
        output_directory: Receives the checkpoint and the reader.
        device: The device to train on.
        sparse_files: Corpus files that omit many true triples.
        validation_file: The documents to score on. By default, a fifth of `files` is held out.
        passes: The number of passes over the examples, or None to derive it from their count.

    Returns:
        The directory of the extended reader.

    Raises:
        ModelError: The files have no new relation, or the examples made the held-out score worse.
    """
    base = load_weights(reader_directory)
    documents, sparse = ([d for path in paths for d in read_corpus(path)] for paths in (files, sparse_files))
    questions = _collect_questions([*documents, *sparse], get_relation_ids(base))
    if not questions:
        raise ModelError("The reader already has every relation in these files, so there is nothing to add.")
    ids = frozenset(question.id for question in questions)
    documents = [replace(document, questions=questions, exhaustive=ids) for document in documents]
    if validation_file:
        held_out = [replace(document, exhaustive=ids) for document in read_corpus(validation_file)]
    else:
        random.Random(0).shuffle(documents)
        # Stratified, so that the held-out examples are not all negative or of one relation.
        documents.sort(
            key=lambda document: sorted(ids & {triple.relation for triple in document.triples}), reverse=True
        )
        held_out = documents[::HELD_OUT_INTERVAL]
        del documents[::HELD_OUT_INTERVAL]
    documents += [replace(document, questions=questions, exhaustive=frozenset()) for document in sparse]

    output_directory.mkdir(parents=True, exist_ok=True)
    examples_path, validation_path = output_directory / "examples.jsonl", output_directory / "held-out.jsonl"
    write_corpus(documents, examples_path)
    write_corpus(held_out, validation_path)
    source = DataSource(
        path=str(examples_path),
        passes=passes or max(DEFAULT_TOTAL_EXAMPLES // max(len(documents), 1), MIN_PASSES),
        relabel=True,
        name_swap_probability=0.3,
    )
    stage = Stage(
        name="added",
        sources=(source,),
        encoder_learning_rate=1e-4,
        head_learning_rate=1e-3,
        frozen_layers=base.network.config.layer_count // 3,
        tokens_per_step=320,
        validation_count=0,
    )
    recipe = Recipe(stages=(stage,), validation=str(validation_path))
    context = create_context(recipe, output_directory, device)
    stage_directory = prepare_stage_directory(recipe, 0, base.version, output_directory)
    trained = train_stage(context, stage, reader_directory, None, stage_directory / "checkpoint.safetensors")
    # The biases made up for questions that the network had never seen.
    trained = replace(trained, calibration=replace(base.calibration, question_shift=0, question_word_shift=0))

    before, after = (_compute_f1(weights, held_out, questions, device) for weights in (base, trained))
    summary = f"F1 on {len(held_out)} held-out examples: {100 * after:.1f}; by the question alone: {100 * before:.1f}"
    if after < before:
        raise ModelError(f"{summary}. No reader was written. Add or correct examples, or save the question instead.")
    context.reporter.log(summary)
    relations = [
        Relation(q.id, q.label, _SUBJECT_TYPES, TYPES, calibrated=False, question=q.question) for q in questions
    ]
    question_index = [relation.id for relation in trained.relations].index(QUESTION_RELATION.id)
    added = select_relations(trained, [question_index] * (len(relations) + 1), (*relations, QUESTION_RELATION))
    save_weights(append_added_weights(base, added), output_directory / "reader", int8=True)
    return output_directory / "reader"


def _collect_questions(documents: Sequence[LabelledDocument], known_ids: set[str]) -> tuple[Question, ...]:
    """Return the question of each new relation: the one that a document gives, or else one made from its id."""
    given = {question.id: question for document in documents for question in document.questions}
    ids = sorted({triple.relation for document in documents for triple in document.triples} - known_ids)
    return tuple(given.get(id_) or Question(id_, id_, f"{SUBJECT} {id_.replace('_', ' ')} what?") for id_ in ids)


def _compute_f1(
    weights: Weights, documents: Sequence[LabelledDocument], questions: Sequence[Question], device: torch.device
) -> float:
    """Score the answers for the labelled subjects, from raw text."""
    reader = Reader(replace(weights, source=copy.deepcopy(weights.network), added=None), device)
    outcomes, gold_count = [], 0
    for document in documents:
        encoded, labels = reader.encode(document.text), OverlapLabels(document, {q.id for q in questions})
        subjects = tuple(document.entities[index] for index in {triple.subject for triple in document.triples})
        entities = add_predicted_entities(LabelledDocument(document.text, entities=subjects), reader, encoded).entities
        names = [entity for entity in entities if entity.type != VALUE]
        answers = reader.ask(encoded, names, range(len(names)), questions, reader.threshold)
        answers.sort(key=lambda answer: -answer.confidence)
        outcomes += [scored.is_correct for scored in score_answers(labels, names, answers)]
        gold_count += len(labels.triples)
    return compute_precision_recall_f1(sum(outcomes), len(outcomes), gold_count)[2]
