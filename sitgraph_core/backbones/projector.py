"""Θ_p: from the graph encoder's output to the language model's embedding space."""

import torch
from torch import Tensor, nn


class Projector(nn.Module):
    """token = Σ p(class) · v(class) + W·H + b.

    A projector that starts at random learns little from a few dozen labels. The class vectors v
    can be taught without any, so that the language model understands the encoder from the start.
    """

    def __init__(self, answer_embeddings: Tensor, hidden_channels: int) -> None:
        super().__init__()
        # Parameters are in units of a word embedding, so one learning rate suits every model.
        scale = answer_embeddings.square().mean().sqrt()
        self.scale = nn.Buffer(scale, persistent=False)
        self.class_vectors = nn.Parameter(answer_embeddings / scale)
        self.offset = nn.Parameter(torch.zeros(answer_embeddings.shape[1]))
        self.detail = nn.Linear(hidden_channels, answer_embeddings.shape[1], bias=False)
        nn.init.zeros_(self.detail.weight)

    def scramble(self) -> None:
        """Become a fixed random map, which is the least that can bridge the two widths."""
        nn.init.normal_(self.class_vectors)
        self.detail.reset_parameters()
        self.requires_grad_(False)

    def forward(self, probabilities: Tensor, hidden: Tensor | None = None) -> Tensor:
        """probabilities: [batch, num_classes]; returns graph tokens, [batch, 1, width]."""
        token = probabilities @ self.class_vectors + self.offset
        if hidden is not None:
            token = token + self.detail(hidden)
        return (self.scale * token)[:, None]
