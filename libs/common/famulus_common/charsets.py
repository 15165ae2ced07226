"""From bytes to text, whatever they were saved as."""

import codecs
import re
from contextlib import suppress

SAMPLE_BYTES = 20_000
# In a few words there is little to tell code pages apart by, so the commoner ones get a head start.
HEAD_START = {"cp1252": 0.012, "cp932": 0.012, "mac-roman": -0.02, "cp850": -0.02}

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8-r"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949", "mac-roman", "cp850"),
)
# What browsers take these labels to mean.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
}
CONTROL = re.compile("[\x00-\x08\x0e-\x19\ufffd\ue000-\uf8ff]")
_COMMON = re.compile("[\t\n\r -~\xa0-\u017f\u0370-\u06ff\u0900-\u0e7f\u3000-\u30ff]")
_SIGNS = "\xa1-\xa9\xab\xac\xae-\xb3\xb6\xb8\xb9\xbb-\xbf\xd7\xf7ƒˆ˜ˇ˘˙˛˝†‡‰‚„‹›€™\u2200-\u25ff"
# What the wrong code page makes of text.
_GARBLE = re.compile(
    "[\x80-\x9f\ufffd\ue000-\uf8ff]"
    rf"|(?<=[^\W\d])[{_SIGNS}](?=[^\W\d])|[{_SIGNS}“”‘’](?=[{_SIGNS}])|[“‘](?=[Œœ‹Žž])"
    "|[a-z][À-ÖØ-Þ]|[À-ÿ]{4}|[а-я][А-Я]"
    "|[A-Za-z][\u0370-\u0e7f\uff61-\uff9f]|[\u0370-\u0e7f\uff61-\uff9f][A-Za-z]"
    "|(?<=[A-Za-z])[\u3400-\ud7a3](?=[A-Za-z])"
    # Western words read as Central European, in spellings that those languages lack: naďve, seńor, cosě.
    r"|[ao]ď(?:[cfv]|s\b)|ń[aeiou]|[aeiouj]ŕ|ŕ\b|[cghlrsz]ě"
    # And the other way round: pañstwo, dzieñ.
    r"|[aeioy]ñ(?:[cks]|\b)"
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def decoded(data: bytes, declared: str | None = None) -> str:
    """`declared` is what the data says of itself, which may be wrong."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if wide := _wide_encoding(data[:SAMPLE_BYTES]):
        return data.decode(wide, "replace")
    if b"\x1b$" in data:
        with suppress(UnicodeDecodeError):
            return data.decode("iso2022_jp_ext")
    with suppress(UnicodeDecodeError):
        return data.decode()
    with suppress(LookupError, ValueError):
        encoding = codecs.lookup(declared or "").name
        if not encoding.startswith("utf"):
            return data.decode(_SUPERSETS.get(encoding, encoding))
    # UTF-8 that was cut short, or has a few bytes from elsewhere.
    text = data.decode(errors="surrogateescape")
    stray = len(_STRAY_BYTE.findall(text))
    if len(text) - len(text.encode("ascii", "ignore")) > 3 * stray:
        return _STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), text)
    return data.decode(_code_page(data), "replace")


def with_plain_line_ends(text: str) -> str:
    """A file that was converted twice has several CRs before each LF."""
    if "\r\r" in text:
        # Only from the start of a run, or a long one would be read again from each of its characters.
        text = re.sub(r"(?<!\r)\r+\n", "\n", text)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _wide_encoding(sample: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark. Their upper bytes look like control characters."""
    if len(re.findall(rb"[\x00-\x08\x0e]", sample.rstrip(b"\0"))) <= 0.02 * len(sample):
        return None
    with suppress(UnicodeDecodeError):
        if len(CONTROL.findall(sample.decode())) < 0.1 * len(sample):
            return None
    for encoding in ("utf-32-le", "utf-32-be"):
        with suppress(UnicodeDecodeError):
            if not CONTROL.search(sample.decode(encoding)):
                return encoding
    texts = {encoding: sample.decode(encoding, "replace") for encoding in ("utf-16-le", "utf-16-be")}
    common = {
        encoding: (len(_COMMON.findall(text)) - 3 * len(CONTROL.findall(text))) / len(text)
        for encoding, text in texts.items()
    }
    best = max(common, key=common.__getitem__)
    return best if common[best] > 0.05 else None


def _code_page(data: bytes) -> str:
    import chardet

    # Only the lines that tell: a long export may have its first accent far down.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    first = re.search(rb"[\x80-\xff]", sample)
    sample = sample[max(first.start() - 100, 0) if first else 0 :][:SAMPLE_BYTES]
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_CODE_PAGES, compat_names=False
    )
    likelihood = {guess["encoding"]: guess["confidence"] for guess in guesses}

    def merit(encoding: str) -> float:
        text = codecs.getincrementaldecoder(encoding)("replace").decode(sample, len(sample) < SAMPLE_BYTES)
        garbled = len(_GARBLE.findall(text)) / max(len(text) - len(text.encode("ascii", "ignore")), 1)
        return likelihood.get(encoding, -0.02) + HEAD_START.get(encoding, 0) - garbled

    return max(_CODE_PAGES, key=merit)
