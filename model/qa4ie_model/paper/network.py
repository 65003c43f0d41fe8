"""The paper's network (its section 3), top to bottom. Equation numbers are the paper's, and `width` is its d.

A batch is one passage with several queries. So no passage is padded, and the layers below the attention flow, which do
not see the query, run once for all of them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qa4ie_model.devices import has_fast_bfloat16
from qa4ie_model.paper.additive import compute_additive_scores
from qa4ie_model.paper.config import PaperConfig
from qa4ie_model.paper.lexicon import Batch

CHARACTER_WIDTH = 16
FILTER_WIDTH = 5


class PaperNetwork(nn.Module):
    vectors: Tensor

    def __init__(self, config: PaperConfig, vectors: Tensor) -> None:
        """vectors [words, glove_width], which are not trained"""
        super().__init__()
        self.config = config
        width, dropout = config.width, config.dropout
        self.register_buffer("vectors", F.pad(vectors, (0, 0, 1, 0)), persistent=False)  # zeros for an unknown word
        self.characters = CharacterCNN(config.filter_count, dropout) if config.characters else None
        word_width = vectors.shape[1] + config.filter_count * config.characters
        self.highway = Highway(word_width, width, dropout) if config.highway else nn.Linear(word_width, width)
        self.context = BiLSTM(width, width, dropout)
        self.flow = AttentionFlow(2 * width)
        self.matching = SelfMatching(8 * width, width, dropout) if config.self_matching else None
        matched_width = (16 if config.self_matching else 8) * width
        self.bottleneck = nn.Linear(matched_width, 2 * width) if config.bottleneck else nn.Identity()
        self.modelling = BiLSTM(2 * width if config.bottleneck else matched_width, width, dropout)
        self.decoder = (
            Pointer(2 * width, width, dropout) if config.decoder == "pointer" else SpanDecoder(width, dropout)
        )

    def forward(self, batch: Batch, step_count: int) -> Tensor:
        """Log-probabilities [queries, steps, words + 1]. The last index is the end symbol.

        The span decoder always takes two steps: the first word and the last.
        """
        words = self.vectors[batch.rows]
        if self.characters is not None:
            words = torch.cat([words, self.characters(batch.characters)], -1)
        words = self.highway(words)  # [distinct, width]

        in_query = batch.queries >= 0
        passage = self.context(words[batch.passage][None])[0]  # equation 2: [words, 2 width]
        queries = self.context(words[batch.queries], in_query.sum(1))  # [queries, query words, 2 width]

        device = words.device
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
            query_aware = self.flow(passage, queries, in_query)  # [queries, words, 8 width]
            matched = query_aware if self.matching is None else torch.cat([query_aware, self.matching(query_aware)], -1)
            matched = self.bottleneck(matched)
        states = self.modelling(matched.float())  # [queries, words, 2 width]
        scores = (
            self.decoder(states, step_count) if isinstance(self.decoder, Pointer) else self.decoder(query_aware, states)
        )
        return F.log_softmax(scores, -1)


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        """states [..., words, any]. All words share one mask: sampling one per word is as slow as the layer."""
        return states * super().forward(torch.ones_like(states[..., :1, :])) if self.training else states


def _initialize_lstm(lstm: nn.LSTM | nn.LSTMCell) -> None:
    """Scale up the input weights. With PyTorch's defaults, too little of the query reaches the decoder to train."""
    for name, parameter in lstm.named_parameters():
        if name.startswith("weight_ih"):
            nn.init.normal_(parameter, std=2 / lstm.input_size**0.5)
        elif name.startswith("bias_ih"):
            nn.init.ones_(parameter.detach().chunk(4)[1])  # the forget gate's


class CharacterCNN(nn.Module):
    def __init__(self, filter_count: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(256, CHARACTER_WIDTH, padding_idx=0)
        self.dropout = Dropout(dropout)
        self.filters = nn.Linear(CHARACTER_WIDTH * FILTER_WIDTH, filter_count)

    def forward(self, characters: Tensor) -> Tensor:
        """[distinct, WORD_BYTES] -> [distinct, n_filters]"""
        patches = self.dropout(self.embedding(characters)).unfold(1, FILTER_WIDTH, 1).flatten(2)
        return F.relu(self.filters(patches).max(1).values)


class Highway(nn.Module):
    """Equation 1. Its input is wider than its output, so what the gate carries over is projected."""

    def __init__(self, in_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.gate, self.transform, self.carry = (nn.Linear(in_width, width) for _ in range(3))

    def forward(self, words: Tensor) -> Tensor:
        """[distinct, in_width] -> [distinct, width]"""
        dropped = self.dropout(words)
        return torch.lerp(self.carry(words), self.transform(dropped).relu(), self.gate(dropped).sigmoid())


class BiLSTM(nn.Module):
    def __init__(self, in_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.lstm = nn.LSTM(in_width, width, batch_first=True, bidirectional=True)
        _initialize_lstm(self.lstm)

    def forward(self, states: Tensor, lengths: Tensor | None = None) -> Tensor:
        """states [batch, words, in_width], lengths [batch] if they are padded -> [batch, words, 2 width]"""
        states = self.dropout(states)
        if lengths is None:
            outputs: Tensor = self.lstm(states)[0]
            return outputs
        packed = nn.utils.rnn.pack_padded_sequence(states, lengths.cpu(), batch_first=True, enforce_sorted=False)
        return nn.utils.rnn.pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]


class AttentionFlow(nn.Module):
    """BiDAF's attention, from each word to the query and from the query to the passage."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.word_projection, self.query_projection = nn.Linear(width, 1), nn.Linear(width, 1, bias=False)
        # Initialized to ones, so that from the first step a word attends to similar words in the query.
        self.product_weights = nn.Parameter(torch.ones(width))

    def forward(self, passage: Tensor, queries: Tensor, in_query: Tensor) -> Tensor:
        """passage [words, w], queries [queries, query words, w] and their mask -> [queries, words, 4 w]"""
        similarity = (
            (passage * self.product_weights) @ queries.mT
            + self.word_projection(passage)
            + self.query_projection(queries).mT
        )
        similarity = similarity.masked_fill(~in_query[:, None], -torch.inf)  # [queries, words, query words]
        attended_query = similarity.softmax(-1) @ queries  # [queries, words, w]
        salient = (similarity.amax(-1).softmax(-1) @ passage)[:, None]  # [queries, 1, w]
        words = passage.to(attended_query.dtype).expand_as(attended_query)
        return torch.cat([words, attended_query, words * attended_query, words * salient], -1)


class SelfMatching(nn.Module):
    """Equation 3: each word's summary of the whole passage."""

    def __init__(self, in_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.projection = nn.Linear(in_width, 2 * width, bias=False)
        self.weights = nn.Parameter(torch.randn(width) / width**0.5)

    def forward(self, states: Tensor) -> Tensor:
        """[queries, words, in_width] -> the same"""
        attention_queries, keys = self.projection(self.dropout(states)).chunk(2, -1)
        return compute_additive_scores(attention_queries, keys, self.weights).softmax(-1) @ states


class Pointer(nn.Module):
    """Equations 4 and 5. A step is fed the last step's attention, and not the word that was chosen."""

    def __init__(self, in_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.end = nn.Parameter(torch.zeros(1, 1, in_width))
        self.word_projection, self.state_projection = nn.Linear(in_width, width), nn.Linear(in_width, width, bias=False)
        self.weights = nn.Parameter(torch.randn(width) / width**0.5)
        self.cell = nn.LSTMCell(in_width, in_width)
        _initialize_lstm(self.cell)
        # Where tanh is nearly linear, the state adds the same to every word, and all steps would give equal scores.
        for projection in (self.word_projection, self.state_projection):
            nn.init.normal_(projection.weight, std=3 / in_width**0.5)

    def forward(self, states: Tensor, step_count: int) -> Tensor:
        """states [queries, words, in_width] -> scores [queries, steps, words + 1]"""
        states = self.dropout(states)
        candidates = torch.cat([states, self.end.expand(len(states), 1, -1)], 1)
        keys = self.word_projection(candidates)
        state, memory = states[:, -1], torch.zeros_like(states[:, -1])
        scores = [compute_additive_scores(self.state_projection(state)[:, None], keys, self.weights)]
        for _ in range(step_count - 1):
            state, memory = self.cell((scores[-1].softmax(-1) @ candidates)[:, 0], (state, memory))
            scores.append(compute_additive_scores(self.state_projection(state)[:, None], keys, self.weights))
        return torch.cat(scores, 1)


class SpanDecoder(nn.Module):
    """The rest of BiDAF: its second modelling layer, and its scores for an answer's first and last word."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.start_lstm, self.end_lstm = BiLSTM(2 * width, width, dropout), BiLSTM(2 * width, width, dropout)
        self.first, self.last = nn.Linear(10 * width, 1), nn.Linear(10 * width, 1)

    def forward(self, query_aware: Tensor, states: Tensor) -> Tensor:
        """aware [queries, words, 8 width], states [queries, words, 2 width] -> scores [queries, 2, words + 1]"""
        start_states = self.start_lstm(states)
        first = self.first(self.dropout(torch.cat([query_aware, start_states], -1)))
        last = self.last(self.dropout(torch.cat([query_aware, self.end_lstm(start_states)], -1)))
        return F.pad(torch.cat([first, last], -1).mT, (0, 1))  # a word has to score above zero to beat the end symbol
