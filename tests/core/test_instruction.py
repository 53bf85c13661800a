import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph_core.errors import ModelError
from sitgraph_core.language.instruction import write_instruction
from tests.toy import CLASSES


def instruct(model, classes):
    return write_instruction(model, "Classify the text as one of:", classes, "Text:")


def test_classes_that_share_a_first_token_are_answered_by_what_differs(models):
    model = models.language_model
    instruction = instruct(model, CLASSES)
    assert [model.tokenizer.decode([token]) for token in instruction.answers] == [
        " benign",
        " speech",
        " symbol",
    ]
    assert "benign, hate speech (speech), hate symbol (symbol)" in model.tokenizer.decode(
        instruction.tokens
    )


@given(
    st.lists(
        st.text("hate sp<|>é🙂1", min_size=1) | st.sampled_from(["hate", *CLASSES]),
        min_size=2,
        unique=True,
    )
)
def test_every_class_has_its_own_answer(models, classes):
    model = models.language_model
    answers = instruct(model, classes).answers
    assert len(set(answers) - set(model.tokenizer.all_special_ids)) == len(classes)


def test_many_classes_keep_the_instruction_short(models):
    instruction = instruct(models.language_model, [f"class {n}" for n in range(200)])
    assert len(instruction.tokens) < 300


def test_more_classes_than_words_names_the_remedy(models):
    with pytest.raises(ModelError, match="larger vocabulary"):
        instruct(models.language_model, [f"class {n}" for n in range(700)])


def test_special_tokens_in_a_text_stay_text(models):
    [tokens] = models.language_model.tokenize(["<|end|>"], 20)
    assert not set(tokens) & set(models.language_model.tokenizer.all_special_ids)
