"""Text files, compressed or not, in the encodings that spreadsheets and instruments write."""

from pathlib import Path

import chardet
import pyarrow as pa

from cellgraph.core.errors import InputError
from cellgraph.io.files import WRAPPERS

# Among all encodings, the one µ or é in a table of numbers is often taken for something else.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def read_bytes(path: Path, size: int | None = None) -> bytes:
    with pa.input_stream(path) as stream:
        return stream.read(size)


def encoding_of(content: bytes) -> str:
    found = chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content) + 1)
    return found["encoding"] or "utf-8"


def require_under(path: Path, limit: int, advice: str) -> None:
    """Refuse a file whose content, unpacked, is over `limit` bytes."""
    size = path.stat().st_size
    if path.suffix.lower() in WRAPPERS:
        size = 0
        with pa.input_stream(path) as stream:
            while size <= limit and (part := stream.read_buffer(2**22)):
                size += part.size
    if size > limit:
        raise InputError(f"{path} is over the limit of {limit // 10**6:,} MB for such a file. {advice}")


def read_text(path: Path, limit: int, advice: str) -> str:
    require_under(path, limit, advice)
    content = read_bytes(path)
    try:
        return content.decode(encoding_of(content))
    except UnicodeError:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.") from None
