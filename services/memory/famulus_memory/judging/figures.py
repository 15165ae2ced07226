"""Numbers in a reply: whether its sources bear them out, and whether its sums are right."""

import operator
import re
from collections.abc import Callable
from itertools import permutations

# With more than this, some pair would explain any figure.
MOST_OPERANDS = 8

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,18})(?:\.\d{1,12})?"
_FIGURE = re.compile(rf"(?<![\d]){_NUMBER}")
_NO_FIGURE = re.compile(r"^\W*\d+[.)]\s|\[[^\[\]]*\]|https?://\S+|`[^`]*`")
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2})(?::(\d\d)|\s?([ap])\.?m\b)", re.IGNORECASE)
_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen twenty"
)
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SPELT = {word: value for names in (_WORDS, _ORDINALS) for value, word in enumerate(names.split())} | {
    word: 30 + 10 * place
    for place, word in enumerate(["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"])
}
_OPERATORS: dict[str, Callable[[float, float], float]] = {
    **dict.fromkeys(["+", "plus"], operator.add),
    **dict.fromkeys(["-", "−", "minus"], operator.sub),
    **dict.fromkeys(["*", "×", "x", "times", "multiplied by"], operator.mul),
    **dict.fromkeys(["/", "÷", "divided by"], operator.truediv),
    "% of": lambda share, whole: share * whole / 100,
}
_SIGN = "|".join(map(re.escape, _OPERATORS))
_SUM = re.compile(
    rf"(?<![\w.,:^(-])[$£€]?({_NUMBER}) ?({_SIGN}) ?[$£€]?({_NUMBER}) ?(?:=|is|equals) ?[$£€]?({_NUMBER})"
    rf"(?![\w%^]|[.,:]\d| ?(?:{_SIGN}) ?[\d(]| (?:r|remainder|with)\b)"
)
_GOES_BEFORE = re.compile(rf"(?:{_SIGN}|[\d)^√])\W?\s*$")


def figures(sentence: str) -> list[str]:
    """As they are written, but for list numbers, citations and addresses."""
    return _FIGURE.findall(_NO_FIGURE.sub(" ", sentence))


def value_of(figure: str) -> float:
    return float(figure.replace(",", ""))


def values_in(text: str) -> set[float]:
    found = {value_of(figure) for figure in _FIGURE.findall(text)}
    found |= {_SPELT[word] for word in re.findall(r"[a-z]+", text.lower()) if word in _SPELT}
    for hour, _, _ in _CLOCK.findall(text):
        found |= {(int(hour) + 12) % 24, int(hour) % 12 or 12, 0}
    return found


def is_borne_out(figure: str, known: set[float], operands: set[float]) -> bool:
    """It is known, rounded from a known one, or comes from `operands` in one step."""
    worked: list[float] = []
    if len(operands) <= MOST_OPERANDS:
        worked = [sum(operands)]
        for first, second in permutations(operands - {0}, 2):
            worked += [first + second, first - second, first * second]
    value = value_of(figure)
    return any(_rounds_to(one, figure) for one in known) or any(abs(one - value) < 0.006 for one in worked)


def sums_in(sentence: str) -> list[bool]:
    """Whether each sum of two numbers is right. A longer one is left alone."""
    right = []
    for found in _SUM.finditer(sentence):
        first, sign, second, result = found.groups()
        # "9-5 is 8 hours" and "24/7 is 168" are no sums.
        in_prose = sign in "-/x" and "=" not in found[0] and f" {sign} " not in found[0]
        if value_of(second) and not in_prose and not _GOES_BEFORE.search(sentence[: found.start()]):
            exact = _OPERATORS[sign](value_of(first), value_of(second))
            right.append(abs(exact - value_of(result)) < 10 ** -len(result.partition(".")[2]))
    return right


def _rounds_to(exact: float, figure: str) -> bool:
    value, decimals = value_of(figure), len(figure.partition(".")[2])
    if abs(exact - value) <= 0.5 * 10**-decimals:
        return True
    if (
        not decimals
        and figure.endswith("0")
        and abs(exact - value) <= 0.05 * value
        and not 1900 <= value <= 2100
    ):
        return True
    # Metres as kilometres, or "2.1 million".
    return any(
        exact >= scale and abs(exact / scale - value) <= 0.5 * 10**-decimals < value / 20
        for scale in (1e3, 1e6, 1e9)
    )
