"""A file's bytes as text, unless they are none."""

from famulus_common.charsets import CONTROL, SAMPLE_BYTES, decoded, with_plain_line_ends
from famulus_vault.reading.problems import damaged


def decode(data: bytes, declared: str | None = None) -> str:
    """With plain line ends. `declared` is what the file says of itself, which may be out of date."""
    text = decoded(data, declared)
    sample = text[:SAMPLE_BYTES].rstrip("\0") or text
    if len(CONTROL.findall(sample)) > 0.1 * len(sample):
        raise damaged("it holds binary data, not text")
    return with_plain_line_ends(text.lstrip("\ufeff").rstrip("\0\x1a"))
