"""Text in any usual encoding, as UTF-8."""

import codecs
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from bndrift.errors import InvalidInput
from bndrift.unpacking import Body, chunks_of, part_of, spooled

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_SAMPLE_BYTES = 2**17


@contextmanager
def as_utf8(body: Body, code_page: str) -> Iterator[Body]:
    """The text as UTF-8 without a byte order mark."""
    encoding = _encoding_of(_sample(body), code_page)
    if encoding is None:
        raise InvalidInput("The table is not text, Parquet, Arrow or xlsx; save it as UTF-8 CSV")
    if encoding == "utf-8":
        deque(_decoded(body, encoding), maxlen=0)  # It needs a check, but no copy.
    if encoding in ("ascii", "utf-8"):
        yield body
        return
    with spooled(map(str.encode, _decoded(body, encoding))) as text:
        yield text


@lru_cache(maxsize=32)
def _encoding_of(sample: bytes, code_page: str) -> str | None:
    import chardet

    # A table has too few words to tell code pages apart, so only one is on offer.
    return chardet.detect(
        sample,
        include_encodings=[*_UNICODE, code_page],
        no_match_encoding=code_page,
        compat_names=False,
    )["encoding"]


def _sample(body: Body) -> bytes:
    """The first accent of a large file may come anywhere."""
    accented = (chunk for chunk in chunks_of(body, _SAMPLE_BYTES) if not chunk.isascii())
    return next(accented, part_of(body, 0, 128))


def _decoded(body: Body, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for chunk in chunks_of(body):
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise InvalidInput(
            f"Line {line:,} is cut off, or is not {encoding} text; save the file as UTF-8"
        ) from error
