"""Bounds the work that one very long text can cause."""

_MAX_CHARACTERS_PER_TOKEN = 12


def opening(text: str, tokens: int) -> str:
    """The start of `text`, long enough for `tokens` tokens, with runs of white space closed up."""
    characters = tokens * _MAX_CHARACTERS_PER_TOKEN
    return " ".join(text.split(maxsplit=characters)[:characters])[:characters]
