"""Plain text as a pattern that ignores case, and means the same on both databases.

SQLite knows only ASCII's cases, and PostgreSQL its locale's, so the pattern spells them out.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, or_
from sqlalchemy.orm import Session

from sitgraph.app.storage.postgres import is_postgres

# No character beyond Unicode's first two planes has a case.
_CASED_BELOW = 0x20000


def matches(
    session: Session, column: SQLColumnExpression[Any], text: str, *, whole: bool
) -> ColumnElement[bool]:
    """An accent may be a part of its letter, or follow it."""
    spellings = sorted({text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))})
    operator, pattern = ("~", _regex) if is_postgres(session) else ("GLOB", _glob)
    return or_(*(column.bool_op(operator)(pattern(each, whole)) for each in spellings))


def literal_glob(text: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", text)


def _glob(text: str, whole: bool) -> str:
    body = "".join(_in_any_case().get(each) or literal_glob(each) for each in text)
    return body if whole else f"*{body}*"


def _regex(text: str, whole: bool) -> str:
    body = "".join(_in_any_case().get(each) or re.escape(each) for each in text)
    return f"^{body}$" if whole else body


@cache
def _in_any_case() -> dict[str, str]:
    """Each letter that has several forms, with the bracket of them all, such as [Σςσ]."""
    forms = defaultdict[str, str](str)
    for letter in map(chr, range(_CASED_BELOW)):
        if letter.lower() != letter.upper():
            # Unicode keeps the two Turkish forms of i apart, but I is the capital of either.
            forms["i" if letter in "İı" else letter.casefold()] += letter
    return {letter: f"[{alike}]" for alike in forms.values() for letter in alike}
