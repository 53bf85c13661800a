"""Which encoding a file is in. A guess that could garble its text is refused."""

import codecs
import io

import chardet

from sitgraph.app.errors import Invalid, Malformed, quoted
from sitgraph.app.files.source import BLOCK_BYTES, Source

_SAMPLE_BYTES = 2**16
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "utf-8")
# What spreadsheets and older systems save. Rarer ones would win too often on a short file.
_LEGACY = (
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "mac-roman"),
)
_COMMONEST = "cp1252"
# A guess must score this many times its best rival, and rest on this many different bytes.
_LEAD, _LEAD_OF_COMMONEST, _MIN_EVIDENCE = 1.25, 1.1, 4


def stated_encoding(name: str) -> str:
    try:
        # This refuses codecs that are not for text, such as `zlib`.
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError, ValueError:
        raise Invalid(
            f"encoding: {quoted(name)} is unknown. Use a name such as utf-8, cp1252 or shift_jis."
        ) from None
    return codecs.lookup(name).name


def marked_encoding(source: Source) -> str | None:
    """The one that a BOM gives away, or the zeros of UTF-16 in the first line."""
    start = source.open().read(_SAMPLE_BYTES)
    if start.startswith((codecs.BOM_LE, codecs.BOM_BE)) or 0 in start[: start.find(b"\n") + 2 or 9]:
        found = chardet.detect(start, include_encodings=_WIDE, no_match_encoding="utf-8")
        return (found["encoding"] or "utf-8").lower()
    return "utf-8" if start.startswith(codecs.BOM_UTF8) else None


def guessed_encoding(source: Source) -> str:
    sample = _lines_beyond_ascii(source)
    return "utf-8" if _is_mostly_utf8(sample) else _legacy(source.name, sample)


def _lines_beyond_ascii(source: Source) -> bytes:
    """They are all the evidence there is, and the first may be far into the file."""
    file, sample = source.open(), b""
    while len(sample) < _SAMPLE_BYTES and (block := file.read(BLOCK_BYTES)):
        block += file.readline(BLOCK_BYTES)
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
            if _is_mostly_utf8(sample):
                break
    return sample


def _is_mostly_utf8(sample: bytes) -> bool:
    """A stray byte in UTF-8 is then refused by its line, and does not garble all the rest."""
    text = sample.decode(errors="ignore")
    stray_bytes = len(sample) - len(text.encode())
    return len(text) - len(text.encode("ascii", "ignore")) >= stray_bytes


def _legacy(name: str, sample: bytes) -> str:
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, prefer_superset=True, include_encodings=_LEGACY
    )
    # Encodings that read the sample alike are one guess.
    readings: dict[str, tuple[str, float]] = {}
    for guess in guesses:
        if encoding := guess["encoding"]:
            reading = sample.decode(encoding, "replace")
            readings.setdefault(reading, (codecs.lookup(encoding).name, guess["confidence"]))
    (best, score), (rival, rival_score) = [*readings.values(), ("", 0.0), ("", 0.0)][:2]
    if best and sample.decode(best, "replace") == sample.decode(_COMMONEST, "replace"):
        if score >= _LEAD_OF_COMMONEST * rival_score:
            return _COMMONEST
    elif score > _LEAD * rival_score and sum(byte > 127 for byte in set(sample)) >= _MIN_EVIDENCE:
        return best
    perhaps = " or ".join(filter(None, (best, rival))) or _COMMONEST
    raise Malformed(
        f"{name} is not UTF-8, and a guess at its encoding could garble the text. Save the file as "
        f"CSV UTF-8, or give `encoding`, perhaps {perhaps}."
    )
