"""The exports of Reddit, Mastodon and twarc: their columns by role, and what their rows need."""

import html
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Any

from sitgraph.app.uploads import cells
from sitgraph.app.uploads.nested_cells import from_literal

# A row's cells that are not empty, by column.
Row = dict[str, Any]

_COMMENT, _POST = "t1_", "t3_"
# As a text, these would tell the model what the moderators decided.
_REMOVED = {"[removed]", "[deleted]", "[deleted by user]", "[ removed by reddit ]"}


@dataclass(frozen=True)
class Preset:
    name: str
    fits: Callable[[set[str]], bool]
    roles: Mapping[str, tuple[str, ...]]
    repair: Callable[[Row], None]
    id_prefixes: tuple[str, ...] = ()


def _repair_reddit(row: Row) -> None:
    """A post and a comment can have the same id, so each gets the prefix that replies use."""
    is_comment = not row.keys().isdisjoint(("body", "parent_id", "link_id"))
    if "id" in row:
        row["id"] = _full_name(row["id"], _COMMENT if is_comment else _POST)
    if "link_id" in row:
        row["link_id"] = _full_name(row["link_id"], _POST)
    elif not is_comment and "id" in row:
        row["link_id"] = row["id"]
    if not cells.is_missing(row.get("parent_id")):
        is_top = _full_name(row["parent_id"], _POST) == row.get("link_id")
        row["parent_id"] = _full_name(row["parent_id"], _POST if is_top else _COMMENT)
    for column in row.keys() & {"title", "selftext", "body"}:
        text = html.unescape(cells.text(row[column]))
        row[column] = "" if text.strip().casefold() in _REMOVED else text


def _full_name(cell: Any, prefix: str) -> str:
    name = cells.identifier(cell)
    return name if name.startswith((_COMMENT, _POST)) else prefix + name


def _repair_mastodon(row: Row) -> None:
    """A boost says what the status inside it says."""
    # A table that was not flattened has each of these objects in one cell.
    for column in ("reblog", "account", "card", "reblog.card"):
        if isinstance(inner := from_literal(row.get(column)), dict):
            del row[column]
            row.update({f"{column}.{key}": inner[key] for key in inner if inner[key] is not None})
    nested = {column: row.pop(column) for column in list(row) if column.startswith("reblog.")}
    for column in ("content", "spoiler_text", "tags", "mentions", "card.url"):
        if f"reblog.{column}" in nested:
            row[column] = nested[f"reblog.{column}"]
    if "reblog.id" in nested:
        row["reblog.id"] = nested["reblog.id"]
    if "content" in row:
        row["content"] = _PlainText.of(cells.text(row["content"]))


class _PlainText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []

    @classmethod
    def of(cls, markup: str) -> str:
        parser = cls()
        try:
            parser.feed(markup)
            parser.close()
        except AssertionError:
            raise ValueError(
                "its content is not HTML. Correct it, or set preset to none."
            ) from None
        return "".join(parser._pieces).strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._pieces.append({"p": "\n\n", "br": "\n", "li": "\n"}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self._pieces.append(data)


def _repair_twarc(row: Row) -> None:
    """The CSV spells a line break `\\n`, and has a column for each reference that JSON lists."""
    references = from_literal(row.get("referenced_tweets"))
    if isinstance(references, list) and all(isinstance(each, dict) for each in references):
        del row["referenced_tweets"]
        row.update(
            {f"referenced_tweets.{each.get('type')}.id": each.get("id") for each in references}
        )
    if "text" in row:
        row["text"] = html.unescape(cells.text(row["text"]).replace("\\n", "\n"))
    # Mentions are usernames, so an author is too, wherever the export has it.
    if "author.username" not in row and "author_id" in row:
        row["author.username"] = row["author_id"]


REDDIT = Preset(
    "reddit",
    lambda columns: (
        "text" not in columns
        and ({"subreddit", "selftext"} <= columns or {"body", "link_id", "parent_id"} <= columns)
    ),
    {
        "id": ("id",),
        "text": ("title", "selftext", "body"),
        "created_at": ("created_utc",),
        "parent": ("parent_id",),
        "author": ("author",),
        "thread": ("link_id",),
        "url": ("url",),
    },
    _repair_reddit,
    (_COMMENT, _POST),
)
MASTODON = Preset(
    "mastodon",
    lambda columns: {"content", "spoiler_text", "uri"} <= columns,
    {
        "id": ("id",),
        "text": ("spoiler_text", "content"),
        "parent": ("in_reply_to_id",),
        "parents.boost": ("reblog.id",),
        "author": ("account.acct",),
        "url": ("card.url",),
        "hashtag": ("tags",),
        "mention": ("mentions",),
    },
    _repair_mastodon,
)
TWARC = Preset(
    "twarc",
    lambda columns: (
        {"conversation_id", "author_id"} <= columns
        and any(column.startswith(("referenced_tweets", "entities.")) for column in columns)
    ),
    {
        "id": ("id",),
        "text": ("text",),
        "parent": ("referenced_tweets.replied_to.id",),
        "parents.retweet": ("referenced_tweets.retweeted.id",),
        "parents.quote": ("referenced_tweets.quoted.id",),
        "author": ("author.username",),
        "thread": ("conversation_id",),
        "url": ("entities.urls",),
        "hashtag": ("entities.hashtags",),
        "mention": ("entities.mentions",),
    },
    _repair_twarc,
)


def choose(name: str | None, columns: Collection[str]) -> Preset | None:
    """The one with this name, or without a name the one that the columns fit."""
    for preset in (REDDIT, MASTODON, TWARC):
        if preset.name == name if name else preset.fits(set(columns)):
            return preset
    return None
