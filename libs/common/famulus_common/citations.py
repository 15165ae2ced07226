"""Checks the citations in a model's reply against the passages that it was given.

A label is `[Name]`, `[Name p.4]`, `[Name slide 4]` or `[Name § Heading]`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

# Code keeps its brackets.
_CANDIDATE = re.compile(
    r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*`)"
    r"|(?<![ \t])(?P<space>[ \t]*)(?:\[\[?(?P<square>[^\[\]\n]{1,300})\]\]?(?!\])"
    r"(?P<link>\((?:[^()\s]+|[^()\n]+\.\w{2,4})\))?"
    r"|【(?P<wide>[^【】\n]{1,300})】|\((?P<round>(?:[^()\[\]\n]|\(\d+\)){1,300})\))",
    re.DOTALL,
)
_PAGE_WORD = r"(?:pp?|pgs?|pages?|slides?)\.?\s*"
_PAGES = re.compile(
    rf"(?P<name>.*?)[\s,:]*(?<!\w){_PAGE_WORD}"
    rf"(?P<pages>\d{{1,6}}(?:\s*(?:[-–—,&]|and|to)\s*(?:{_PAGE_WORD})?\d{{1,6}})*)\.?",
    re.IGNORECASE,
)
# A passage is shown with its headings after its label, and they get copied into the brackets.
_PAGES_AND_HEADING = re.compile(rf"(?P<paged>{_PAGES.pattern})(?:\s*(?P<mark>[§:>])|\s).+", re.IGNORECASE)
_AS_A_LABEL = re.compile(r".*[^\s,] (?:p\.\d+|slide \d+|§ .+)")
_RANGE = re.compile(rf"(\d+)(?:\s*(?:[-–—]|to)\s*(?:{_PAGE_WORD})?(\d+))?", re.IGNORECASE)
_LEAD_IN = re.compile(r"^(?:sources?:|see|cf\.)\s+", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:pdf|docx|xlsx?|ods|pptx|epub|html?|md|txt|[ct]sv|json|eml)$", re.IGNORECASE)
_AFTER_PAGE = re.compile(rf"(?<=\d),\s+(?!{_PAGE_WORD}\d)(?=[^\W\d])", re.IGNORECASE)
_INDEXED = re.compile(r"(?<=[\w\]])\[\w+\]")
LONGEST_RANGE = 20
# A heading that is this long in a label may have been cut short.
CUT_HEADING_CHARS = 25


@dataclass(frozen=True)
class Checked:
    text: str
    # The supplied labels that it cites, in order of first use.
    cited: list[str]
    # The citations that were taken out.
    removed: list[str]

    @property
    def notices(self) -> list[str]:
        if not self.removed:
            return []
        return [
            f"Removed from the reply, as no such passage was given to the model: {' '.join(self.removed)}"
        ]


@dataclass(frozen=True)
class _Place:
    name: str
    page: int | None = None
    section: str = ""


def check_citations(reply: str, labels: Sequence[str]) -> Checked:
    """Near-misses such as `(lease.pdf, page 4)` become the label. Brackets that cite nothing stay."""
    supplied = {_places(label[1:-1])[0]: label for label in labels}
    cited: list[str] = []
    removed: list[str] = []

    def checked(match: re.Match[str]) -> str:
        inside = match["square"] or match["wide"] or match["round"]
        if not inside:
            return match[0]
        is_link = bool(match["square"]) and reply.startswith("](", match.end("square"))
        if f"[{inside}]" in labels and not (match["round"] or is_link):
            cited.append(f"[{inside}]")
            return f"{match['space']}[{inside}]"
        places = [(part, place) for part in _parts(inside, supplied) for place in _places(part)]
        is_index = not match["space"] and _INDEXED.match(reply, match.start())
        to_the_web = is_link and "://" in (match["link"] or "://")
        loosely = not (match["round"] or is_index or to_the_web)
        if not any(
            _is_citation(place, supplied, loosely=loosely or bool(match["round"] and _is_like_a_label(part)))
            for part, place in places
        ):
            return match[0]
        found = [(part, place, _label_of(place, supplied)) for part, place in places]
        kept = list(dict.fromkeys(label for _, _, label in found if label))
        cited.extend(kept)
        removed.extend(_spelt(part, place) for part, place, label in found if not label)
        return match["space"] + " ".join(kept) if kept else ""

    text = _CANDIDATE.sub(checked, reply)
    return Checked(text, list(dict.fromkeys(cited)), list(dict.fromkeys(removed)))


def _parts(inside: str, supplied: dict[_Place, str]) -> Iterator[str]:
    """The citations in one pair of brackets, without the headings that follow their pages."""
    for piece in inside.split(";"):
        for position, written in enumerate(_AFTER_PAGE.split(piece)):
            part = _LEAD_IN.sub("", written.strip())
            headed = _PAGES_AND_HEADING.fullmatch(part)
            if headed and not any(place in supplied for place in _places(part)):
                known = _is_known(name_key(headed["name"]), supplied)
                if (headed["mark"] and headed["name"]) or (known and not _PAGES.fullmatch(part)):
                    part = headed["paged"]
            if not position or _is_citation(_places(part)[0], supplied, loosely=True):
                yield part


def _is_known(name: str, supplied: dict[_Place, str]) -> bool:
    return any(name == other.name for other in supplied)


def _is_like_a_label(part: str) -> bool:
    """`Deed p.9` and `deed.pdf, page 9` are; `Smith, p. 3` is how books are cited."""
    if (paged := _PAGES.fullmatch(part)) and _EXTENSION.search(paged["name"]):
        return True
    return bool(_AS_A_LABEL.fullmatch(part)) and not part[0].islower()


def _is_citation(place: _Place, supplied: dict[_Place, str], *, loosely: bool) -> bool:
    """Unless `loosely`, as in an index such as `rows[p1]`, it takes both a known name and a place."""
    known, placed = _is_known(place.name, supplied), place.page is not None or place.section
    # Laws are cited by number: `§ 535 BGB`.
    if not known and place.section.lstrip("§ ")[:1].isdecimal():
        return loosely and _label_of(place, supplied) is not None
    return bool(known or placed if loosely else known and placed)


def _label_of(place: _Place, supplied: dict[_Place, str]) -> str | None:
    innermost = replace(place, section=place.section.rpartition(">")[2].strip())
    if label := supplied.get(place) or supplied.get(innermost):
        return label
    # With the name, the page or the end of the heading left out, it may still mean only one.
    fitting = [
        label
        for other, label in supplied.items()
        if place.name in ("", other.name)
        and place.page in (None, other.page)
        and _is_heading_of(other, innermost.section)
    ]
    return fitting[0] if len(fitting) == 1 and innermost != _Place("") else None


def _is_heading_of(place: _Place, heading: str) -> bool:
    if not place.section:
        # A label leaves out a heading that repeats the name, and that of a summary.
        return not heading or (place.page is None and heading in (place.name, "summary"))
    was_cut = len(place.section) >= CUT_HEADING_CHARS
    return place.section.startswith(heading) or (was_cut and heading.startswith(place.section))


def _places(citation: str) -> list[_Place]:
    name, mark, section = citation.partition("§")
    if mark:
        return [_Place(name_key(name), section=_folded(section))]
    if not (paged := _PAGES.fullmatch(citation)):
        return [_Place(name_key(citation))]
    pages = [
        page
        for first, last in _RANGE.findall(paged["pages"])
        for page in range(int(first), max(int(first), int(last or 0)) + 1)[:LONGEST_RANGE]
    ]
    return [_Place(name_key(paged["name"]), page) for page in pages]


def _spelt(part: str, place: _Place) -> str:
    """One page of several is named alone."""
    paged = _PAGES.fullmatch(part)
    if paged and not paged["pages"].isdecimal():
        return f"[{part[: paged.start('pages')].replace('pp.', 'p.')}{place.page}]"
    return f"[{part}]"


def name_key(text: str) -> str:
    """Names with the same key cannot be told apart in a citation."""
    return _folded(_EXTENSION.sub("", text.strip(" ,:*_\"'“”")))


def _folded(text: str) -> str:
    return " ".join(
        re.sub(r"[\s_\-–,:()*\"“”…]", " ", unicodedata.normalize("NFKC", text).casefold()).split()
    )
