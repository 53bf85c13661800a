"""A form's fields and files, and the options that they spell."""

import csv
import hashlib
import io
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Self

from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.uploads.json_body import load_json
from sitgraph.app.uploads.schemas import FILES, FileOptions, GraphOptions
from sitgraph.app.validation import parse

_SYNONYMS = {"reply": "parent"}
_OBJECTS = {"descriptions", "config", "groups", "parents"}
_LISTS = {"classes", "text", "features", "parent", "author", "thread", "url", "hashtag", "mention"}


@dataclass(frozen=True)
class FormFile:
    field: str
    name: str
    content: BinaryIO

    @property
    def size(self) -> int:
        return self.content.seek(0, io.SEEK_END)


@dataclass
class Form:
    """As it was sent. Leaving its `with` closes the files, which deletes them."""

    texts: list[tuple[str, str]] = field(default_factory=list)
    files: list[FormFile] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self.files:
            file.content.close()

    def digest(self) -> bytes:
        """The same whatever the boundary, which a client draws anew each time that it sends."""
        files = []
        for file in self.files:
            file.content.seek(0)
            content = hashlib.file_digest(file.content, "sha256")  # type: ignore[call-overload]
            files.append((file.field, file.name, content.digest()))
        return hashlib.sha256(repr((self.texts, files)).encode()).digest()

    def check_fields(self, *, is_new_graph: bool) -> None:
        texts = [*(GraphOptions.model_fields if is_new_graph else ()), *FileOptions.model_fields]
        files = [name for name in FILES if is_new_graph or name != "pairs"]
        sent_texts = [_SYNONYMS.get(name, name) for name, text in self.texts if text]
        sent_files = [file.field for file in self.files]
        for name in (sent := sent_texts + sent_files):
            if name not in texts + files:
                raise Invalid(
                    f"Unknown form field {quoted(name)}. The fields are {', '.join(files + texts)}."
                )
            if name in files and name in sent_texts:
                raise Invalid(
                    f"The form field `{name}` must be a file. With curl, write {name}=@PATH."
                )
            if name in texts and name in sent_files:
                raise Invalid(f"The form field `{name}` must be text, not a file.")
            if sent.count(name) > 1 and name not in {"nodes", "edges", *_LISTS}:
                raise Invalid(f"The form has `{name}` more than once. Send one.")
        if "nodes" not in sent_files and (is_new_graph or not sent_files):
            raise Invalid("The form has no file `nodes`. Attach a table of posts, or a graph file.")

    def graph_options(self, **defaults: Any) -> GraphOptions:
        return parse(GraphOptions, defaults | self._values(GraphOptions.model_fields))

    def file_options(self) -> FileOptions:
        return parse(FileOptions, self._values(FileOptions.model_fields))

    def _values(self, names: Collection[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for sent_name, text in self.texts:
            name = _SYNONYMS.get(sent_name, sent_name)
            if name not in names or not text.strip():
                continue
            if name in _LISTS:
                values.setdefault(name, []).extend(_names(name, text.strip()))
            else:
                values[name] = load_json(text, f"The field `{name}`") if name in _OBJECTS else text
        return values


def _names(field: str, text: str) -> list[Any]:
    """A JSON list, or names with commas between them."""
    if text.startswith("["):
        return load_json(text, f"The field `{field}`")
    return [name for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]
