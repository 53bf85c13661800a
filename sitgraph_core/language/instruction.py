"""The instruction that opens every prompt, and the answer that stands for each class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sitgraph_core.errors import ModelError
from sitgraph_core.language.model import LanguageModel, Tokens

# Every prompt attends to the instruction, so hundreds of classes must not make it long.
_MAX_LEGEND_TOKENS = 256
_MAX_NAME_TOKENS = 32


@dataclass(frozen=True)
class Instruction:
    """Each class has its own one-token answer.

    One position then scores the whole closed set, and a long name cannot inflate equation 3 with
    tokens that are certain once its first is known.
    """

    tokens: Tokens
    answers: Tokens


def write_instruction(
    model: LanguageModel, question: str, classes: Sequence[str], lead_in: str
) -> Instruction:
    """The `question`, the classes, and on a new line the words that lead into every context."""
    names = model.tokenize([f" {name}" for name in classes], _MAX_NAME_TOKENS)
    answers = _distinct_answers(model, names)
    entries = [
        name if tokens[:1] == (answer,) else f"{name} ({_spelling(model, answer)})"
        for name, tokens, answer in zip(classes, names, answers, strict=True)
    ]
    opening = tuple(model.tokenizer(question)["input_ids"])
    legend, cue = model.tokenize([f" {', '.join(entries)}", f".\n{lead_in}"], _MAX_LEGEND_TOKENS)
    return Instruction(opening + legend + cue, answers)


def _spelling(model: LanguageModel, token: int) -> str:
    return str(model.tokenizer.decode([token])).strip()


def _distinct_answers(model: LanguageModel, names: list[Tokens]) -> Tokens:
    """For each name its first token that no other name has, or else an unrelated word."""
    uses = Counter(token for name in names for token in set(name))
    special = set(model.tokenizer.all_special_ids)

    def is_word(token: int) -> bool:
        return token not in special and _spelling(model, token).isalnum()

    spares: Iterator[int] = (
        token for token in range(len(model.tokenizer)) if token not in uses and is_word(token)
    )
    answers = []
    for name in names:
        own = (token for token in name if uses[token] == 1 and is_word(token))
        if (answer := next(own, None)) is None and (answer := next(spares, None)) is None:
            raise ModelError(
                f"{model.identity} has too few tokens to give {len(names)} classes an answer "
                "each. Set SITGRAPH_LANGUAGE_MODEL to a model with a larger vocabulary."
            )
        answers.append(answer)
    return tuple(answers)
