"""The names of groups and parents in a cell: one, a list, or those that a text holds."""

import hashlib
import re
import unicodedata
from itertools import takewhile
from typing import Any

from sitgraph.app.graphs.content import HASHTAG, MENTION, URL
from sitgraph.app.uploads import cells
from sitgraph.app.uploads.nested_cells import from_literal
from sitgraph.app.validation import MAX_ID_BYTES, storable

# Where the objects in the lists of Twitter and Mastodon keep their names, the best first.
_NAME_KEYS = ("expanded_url", "acct", "username", "screen_name", "tag", "name", "text", "url", "id")
_SEPARATED = re.compile(r"[^\s,;|\[\]{}'\"]+")
_URL = re.compile(r"https?://(?:(?![,;|]https?://)[^\s\x00-\x1f\x7f<>\"\[\]])+", re.IGNORECASE)
_HASHTAG = re.compile(r"(?<![\w&])[#＃]([^\s#＃]+)")
_MENTION = re.compile(r"(?:(?<![\w@])@|(?<![\w/])/?u/)(\w+(?:[-.]\w+)*(?:@\w+(?:[-.]\w+)+)?)")


def in_cell(kind: str, cell: Any) -> list[str]:
    """Only hashtags, mentions and URLs are split: any other name may hold a comma or a space."""
    if isinstance(items := from_literal(cell), list | dict):
        names = [_name_of(item) for item in (items if isinstance(items, list) else [items])]
    elif cells.is_missing(cell):
        return []
    elif kind == URL and "://" in (written := cells.identifier(cell)):
        names = [url.rstrip("',;|") for url in _URL.findall(written)]
    elif kind in (HASHTAG, MENTION, URL):
        names = _SEPARATED.findall(cells.identifier(cell))
    else:
        names = [cells.identifier(cell)]
    return [tidy for name in names if (tidy := _tidied(kind, name.strip()))]


def in_text(kind: str, text: str) -> list[str]:
    if kind == URL:
        names = [_without_punctuation(url) for url in _URL.findall(text)]
    elif kind == MENTION:
        names = _MENTION.findall(_URL.sub(" ", text))
    else:
        tags = _HASHTAG.findall(_URL.sub(" ", text))
        words = ("".join(takewhile(_is_part_of_word, tag)) for tag in tags)
        names = [word for word in words if word and not word.isdigit()]
    return [_tidied(kind, name) for name in names]


def _name_of(item: Any) -> str:
    if isinstance(item, dict):
        name = next((item[key] for key in _NAME_KEYS if item.get(key)), None)
        if name is None and item:
            raise ValueError(f"holds an object with none of the keys {', '.join(_NAME_KEYS)}.")
        return cells.identifier(name)
    return cells.identifier(item)


def _is_part_of_word(character: str) -> bool:
    # `\w` leaves out the vowel signs of Hindi and Thai, and the joiner of Persian.
    return character in "_\u200c" or unicodedata.category(character)[0] in "LMN"


def _without_punctuation(url: str) -> str:
    return url.rstrip(".,;:!?'”’…" + ("" if "(" in url else ")"))


def _tidied(kind: str, name: str) -> str:
    if kind == HASHTAG:
        name = unicodedata.normalize("NFC", name.lstrip("#＃").casefold())
    elif kind == MENTION:
        name = name.removeprefix("@")
    elif kind != URL:
        return name
    # Posters write these, so none may be a reason to refuse a file.
    if len(encoded := (name := storable(name)).encode()) > MAX_ID_BYTES:
        return f"{name[:200]}…{hashlib.sha256(encoded).hexdigest()}"
    return name
