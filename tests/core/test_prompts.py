"""Batches of prompts, and LoRA beside a prefix cache, against the plain computation."""

import pytest
import torch

from sitgraph_core.config import ModelSettings
from sitgraph_core.errors import ModelError
from sitgraph_core.language.adapter import Adapter
from sitgraph_core.language.instruction import write_instruction
from sitgraph_core.language.model import LanguageModel
from sitgraph_core.language.prefix_cache import CachedReader
from sitgraph_core.language.prompts import Lesson, Prompt, Prompter
from sitgraph_core.language.reader import Reader
from tests.toy import CLASSES, save_model

VECTORS = 0.2 * torch.randn(3, 64, generator=torch.Generator().manual_seed(0))
LESSONS = [
    Lesson(Prompt(" the library", [VECTORS[:1]]), [1]),
    Lesson(Prompt("", [" the", VECTORS, " is"]), [" really vile", 2]),
    Lesson(Prompt(" a flag on a bridge", [VECTORS[1:], " and", VECTORS[:1]]), [" today"]),
    Lesson(Prompt(" garden", [" it is"]), [0]),
]


@pytest.fixture
def model(models):
    return models.language_model


@pytest.fixture
def instruction(model):
    return write_instruction(model, "Classify:", CLASSES, "Text:")


def losses(reader):
    result = torch.empty(len(LESSONS))
    for batch, values in Prompter(reader, lambda vectors: vectors).losses(LESSONS):
        result[batch] = values.detach().cpu()
    return result


def plain_loss(model, instruction, lesson):
    def tokens(piece):
        return (
            model.tokenize([piece], 99)[0]
            if isinstance(piece, str)
            else [instruction.answers[piece]]
        )

    def embedded(piece):
        is_vector = isinstance(piece, torch.Tensor)
        return (
            piece.to(model.hardware.device)
            if is_vector
            else model.embed(model.tensor(tokens(piece)))
        )

    pieces = [lesson.prompt.context, *lesson.prompt.tail, *lesson.answer]
    inputs = torch.cat([model.embed(model.tensor(instruction.tokens)), *map(embedded, pieces)])
    answer = [token for word in lesson.answer for token in tokens(word)]
    labels = model.tensor([[-100] * (len(inputs) - len(answer)) + answer])
    return model.network(inputs_embeds=inputs[None], labels=labels).loss.item()


def test_the_loss_is_the_models_own_on_the_answer_alone(model, instruction):
    expected = [plain_loss(model, instruction, lesson) for lesson in LESSONS]
    for reader in Reader(model, instruction, 10), CachedReader(model, instruction, 10, capacity=3):
        assert losses(reader).tolist() == pytest.approx(expected, abs=0.03)


def test_an_adapter_changes_the_tail_but_neither_the_cache_nor_the_model(model, instruction):
    early, late = (CachedReader(model, instruction, 10, capacity=9) for _ in range(2))
    frozen, adapter = losses(early), Adapter(model, rank=2, alpha=2)
    for weight in adapter.parameters():
        torch.nn.init.normal_(
            weight, std=0.2, generator=torch.Generator(weight.device).manual_seed(0)
        )
    with adapter.attached():
        adapted = losses(early)
        torch.testing.assert_close(losses(late), adapted, atol=0.01, rtol=0)
    assert (adapted - frozen).abs().mean() > 0.1
    torch.testing.assert_close(losses(late), frozen, atol=0.01, rtol=0)


def test_a_model_that_cannot_take_lora_names_the_remedy(tmp_path):
    model = LanguageModel(ModelSettings(language_model=save_model(tmp_path, "mamba")))
    with pytest.raises(ModelError, match="leaves it frozen"):
        Adapter(model, rank=2, alpha=2)
