"""Text in any usual encoding, as UTF-8."""

import codecs
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice

from bndrift.errors import InvalidInput
from bndrift.unpacking import Body, chunks_of, part_of, spooled

# In order of preference, where the bytes read equally well in several.
_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5"),
    *("cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "mac_roman", "cp850"),
]
_SAMPLE_BYTES = 2**16
_SAMPLE_LINES = 200


@contextmanager
def as_utf8(body: Body, words: Collection[str]) -> Iterator[Body]:
    """The text as UTF-8 without a byte order mark. `words` are likely to be in it."""
    start = part_of(body, 0, 64)
    if b"\0" in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = part_of(body, 0, _SAMPLE_BYTES)
    elif start.startswith(codecs.BOM_UTF8):
        sample = b""
    elif _is_utf8(body):
        yield body
        return
    else:
        sample = b"\n".join(islice(_lines_beyond_ascii(body), _SAMPLE_LINES))
    encoding = _encoding_of(sample, words) if sample else "utf_8_sig"
    with spooled(_recoded(body, encoding)) as text:
        yield text


def _is_utf8(body: Body) -> bool:
    decoder = codecs.getincrementaldecoder("utf_8")()
    try:
        for chunk in chunks_of(body):
            if decoder.getstate()[0] or not chunk.isascii():
                decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _lines_beyond_ascii(body: Body) -> Iterator[bytes]:
    for chunk in chunks_of(body):
        if not chunk.isascii():
            yield from (line for line in chunk.splitlines() if not line.isascii())


def _encoding_of(sample: bytes, words: Collection[str]) -> str:
    """Of the encodings that fit, the one which spells most of the words, then the cleanest."""
    from charset_normalizer import CharsetMatch, from_bytes

    def preference(match: CharsetMatch) -> tuple[int, float, int]:
        text = str(match).casefold()
        rank = min(map(_ENCODINGS.index, match.could_be_from_charset))
        return -sum(word.casefold() in text for word in words), round(match.chaos, 1), rank

    fits = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    if not fits:
        raise InvalidInput("The table is not text, Parquet, Arrow or xlsx; save it as UTF-8 CSV")
    return min(fits, key=preference).encoding


def _recoded(body: Body, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for chunk in chunks_of(body):
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text.encode()
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise InvalidInput(
            f"Line {line:,} is cut off, or is not {encoding} text like the rest; save it as UTF-8"
        ) from error
