"""Initializes a stage's network from a pretrained encoder or from an earlier reader."""

from dataclasses import replace

from qa4ie_model.config import PretrainedEncoder
from qa4ie_model.modeling.pretrained import load_pretrained_encoder
from qa4ie_model.modeling.weights import Weights, create_network
from qa4ie_model.preprocessing.text import Vocabulary
from qa4ie_model.relations import Relation


def initialize_weights(encoder: PretrainedEncoder, relations: tuple[Relation, ...]) -> Weights:
    """Create a network with a pretrained encoder and untrained heads. Raises ModelError if it cannot be loaded."""
    checkpoint = load_pretrained_encoder(encoder)
    network = create_network(checkpoint.config, relations)
    network.encoder.load_state_dict(network.encoder.state_dict() | checkpoint.tensors)
    return Weights(network, Vocabulary(checkpoint.tokenizer_json), relations)


def replace_encoder(weights: Weights, encoder: PretrainedEncoder) -> Weights:
    """Create a network on `encoder`, copying the head tensors whose shapes match to speed up training."""
    new_weights = initialize_weights(encoder, weights.relations)
    state = new_weights.network.state_dict()
    for tensor_name, tensor in weights.network.state_dict().items():
        if not tensor_name.startswith("encoder.") and tensor.shape == state[tensor_name].shape:
            state[tensor_name].copy_(tensor)
    return replace(new_weights, capabilities=weights.capabilities)


def add_relations(weights: Weights, new_relations: tuple[Relation, ...]) -> Weights:
    """Return a copy with `new_relations` appended, so that the existing relations keep their vectors."""
    existing_ids = {relation.id for relation in weights.relations}
    relations = weights.relations + tuple(relation for relation in new_relations if relation.id not in existing_ids)
    network = create_network(weights.network.config, relations)
    state = network.state_dict()
    for name, tensor in weights.network.state_dict().items():
        state[name][: len(tensor)] = tensor
    return replace(weights, source=network, relations=relations, added=None)
