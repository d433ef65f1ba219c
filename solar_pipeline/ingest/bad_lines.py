"""Lines that cannot be read. Each is skipped and named, unless so many are bad that the file is being misread."""

import re

import numpy as np

from solar_pipeline.core.errors import ReadError
from solar_pipeline.ingest.dates import looks_like_stamp

# What is wrong with each line, by its number, in words that follow "Line 12: ".
BadLines = dict[int, str]

MOST_BAD = 0.2  # share of lines; a wrong decimal mark spoils every daylight line, which is a quarter even in winter
NAMED = 10  # lines that a message lists
CONTROL = bytes([*range(9), *range(14, 26), *range(27, 32)])  # bytes that no text holds
ERASED = 0xFF  # what a memory card holds, again and again, where nothing was written
OPEN_QUOTE = re.compile(rb'(?:^|[\t;|,]) *"(?:[^"]|"")*$')


def require_few(bad: BadLines, lines: int, remedy: str) -> BadLines:
    """`bad`, if they are few enough among the file's `lines` to be accidents. Else a `ReadError` with the `remedy`."""
    if bad and (len(bad) > max(2, MOST_BAD * lines) or 2 * len(bad) >= lines):
        others = f", and {len(bad) - 1:,} more of its {lines:,} lines are like it" if len(bad) > 1 else ""
        raise ReadError(f"Line {min(bad)}: {bad[min(bad)]}{others}. {remedy}")
    return bad


def summary(bad: BadLines) -> str | None:
    """The first lines with their faults, in a sentence."""
    if not bad:
        return None
    named = "; ".join(f"line {line}: {bad[line]}" for line in sorted(bad)[:NAMED])
    more = f"; and {len(bad) - NAMED:,} more, up to line {max(bad)}" if len(bad) > NAMED else ""
    return f"Skipped {named}{more}."


def first_damage(content: bytes) -> int | None:
    """The position of the first bytes that no text holds."""
    codes = np.frombuffer(content, np.uint8)
    unusual = np.flatnonzero(codes.view(np.int8) < 32)  # control bytes, line ends, and all beyond ASCII
    is_erased = (codes[unusual] == ERASED) & (codes[np.minimum(unusual + 1, len(codes) - 1)] == ERASED)
    damage = unusual[np.isin(codes[unusual], list(CONTROL), kind="table") | is_erased]
    return int(damage[0]) if len(damage) else None


def without_damage(content: bytes) -> tuple[bytes, BadLines]:
    """UTF-8 `content` with the lines blanked that would derail a CSV parser: binary data, and quotes left open."""
    content = content if b"\n" in content else content.replace(b"\r", b"\n")
    odd = _lines_with_odd_quotes(content)
    if not odd and first_damage(content) is None:
        return content, {}
    lines = content.split(b"\n")
    binary = [index for index, line in enumerate(lines) if len(line.translate(None, CONTROL)) < len(line)]
    unclosed = _open_quotes(lines, sorted(set(odd) - set(binary)))
    bad = {index + 1: "it holds binary data" for index in binary}
    bad |= require_few({index + 1: "a quote is not closed" for index in unclosed}, len(lines), "Export it again.")
    return b"\n".join(b"" if number in bad else line for number, line in enumerate(lines, 1)), bad


def _lines_with_odd_quotes(content: bytes) -> list[int]:
    if b'"' not in content:
        return []
    codes = np.frombuffer(content, np.uint8)
    line_ends = np.r_[np.flatnonzero(codes == ord("\n")), len(codes)]
    quotes_by_then = np.searchsorted(np.flatnonzero(codes == ord('"')), line_ends)
    return np.flatnonzero(np.diff(quotes_by_then, prepend=0) % 2).tolist()


def _open_quotes(lines: list[bytes], odd: list[int]) -> list[int]:
    """A quoted cell may run over lines, until the next `odd` one closes it, but never over a reading."""
    unclosed, closing = [], None
    for index, following in zip(odd, [*odd[1:], None], strict=False):
        if index == closing or not OPEN_QUOTE.search(lines[index]):
            continue
        if following is None or any(map(_has_stamp, lines[index + 1 : following + 1])):
            unclosed.append(index)
        else:
            closing = following
    return unclosed


def _has_stamp(line: bytes) -> bool:
    return any(looks_like_stamp(cell.strip(' "\r')) for cell in re.split(r"[\t;|,]", line.decode()))
