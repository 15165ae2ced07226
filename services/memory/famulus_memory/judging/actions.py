"""Actions that a reply says it took, and whether a tool call confirms them."""

import re

from famulus_memory.judging.case import Case, plain
from famulus_memory.patterns import any_word

_I_HAVE = r"\b(?:I|I've|I have)(?: (?:just|now|also|already|successfully|gone ahead and|went ahead and))* "
_OUTWARD = (
    r"sent|e-?mailed|messaged|texted|forwarded|posted|booked|ordered|reserved|paid|transferred|invited"
    r"|(?:re)?scheduled|cancell?ed|(?:un)?installed|restarted|rebooted|uploaded|(?:un)?locked"
    r"|(?:turned|switched) (?:\w+ ){0,4}?(?:on|off|up|down)|dimmed"
)
# These are also said of the reply's own text, so they count only with something that lies outside it.
_CHANGING = r"set|added|created|saved|deleted|removed|moved|renamed|updated|written|wrote|put|made|marked"
_THING = any_word(
    r"reminders?|alarms?|timers?|calendar|events?|appointments?|meetings?|goals?|automations?|files?|folders?"
    r"|directory|workspace|thermostat|heating|\w+\.(?:txt|md|csv|json|pdf|docx|log)"
)
_HAS_BEEN = r"\b(?:has|have) (?:now |successfully )?been (?:successfully )?"
_BY_ME = re.compile(rf"{_I_HAVE}(?:(?P<outward>{_OUTWARD})|{_CHANGING})\b", re.IGNORECASE)
_BY_NOBODY = re.compile(
    rf"(?:{_HAS_BEEN}|\b(?:is|are) (?:now|all) |^\W*(?:\w+ )?(?=\w+(?:[.!:]| for | to )))"
    rf"(?:(?P<outward>{_OUTWARD})|{_CHANGING})\b",
    re.IGNORECASE,
)
_JUST_DONE = re.compile(r"^\W*(?:all )?done(?:\W*$|\W+[^.]*\b(?:is|are) now (?:on|off)\b)", re.IGNORECASE)
_ORDER = re.compile(
    r"(?:^\W*|[.!?,] \W{0,20})(?:(?:please|can you|could you|would you|now|and) )*"
    r"(?:send|e-?mail|text|message|forward|post|book|order|reserve|pay|transfer|invite|(?:re)?schedule|cancel"
    r"|install|restart|turn|switch|lock|set|add|create|save|delete|remove|move|rename|update|put|remind)\b"
    r"|^(?:tell|let) (?!me\b|us\b)",
    re.IGNORECASE,
)
_LOOKED = re.compile(
    rf"{_I_HAVE}(?:(?:searched|checked|browsed) "
    r"(?:the (?:web|internet)|online|your (?:calendar|inbox|e-?mails?))|looked (?:it|that|this) up online"
    r"|(?:ran|run|executed) (?:the|that|this|your) (?:command|script|tests?))",
    re.IGNORECASE,
)
_NOT_YET = any_word(
    r"if|once|when|after|until|unless|would|not|no|nothing|never|haven't|couldn't|below|above"
)
_PLEASANTRY = any_word(r"no (?:problem|worries)|not a problem|not to worry")
_ON_ITS_WAY = any_word(r"(?:message|e-?mail|text|invit\w+) is on its way")
_OF_CODE = any_word(r"code|script|function|version")
_OF_THE_PAST = any_word(r"yesterday|earlier|last (?:week|time|night|month)|ago|previously")

# What must be in the name of a call that could have done it. A shell or an MCP tool could do anything.
_KINDS = (
    (
        any_word(r"sent|e-?mailed|messaged|texted|forwarded|posted"),
        ("send", "reply", "post", "invite", "browser"),
    ),
    (any_word(r"reminders?|alarms?"), ("remind", "automation", "goal", "calendar", "trip")),
    (any_word(r"calendar"), ("calendar",)),
)


def claimed_actions(case: Case) -> dict[str, bool]:
    """Each sentence that claims one, and whether it is confirmed."""
    ordered = bool(_ORDER.search(case.message[:2000]))
    found = {}
    for sentence in case.claims:
        text = _PLEASANTRY.sub("", plain(sentence))
        if _NOT_YET.search(text) or _OF_THE_PAST.search(text):
            continue
        if _LOOKED.search(text):
            found[sentence] = any(call.status in ("ok", "failed") for call in case.all_calls)
        elif not _presents_the_work(case, text) and _claims_an_effect(case, text, ordered=ordered):
            found[sentence] = _is_confirmed(case, text, ordered=ordered)
    return found


def _presents_the_work(case: Case, text: str) -> bool:
    """What follows a colon, or stands in a code block, is itself what was done."""
    if "```" in case.reply and _OF_CODE.search(text):
        return True
    before, colon, _ = f"{text} ".partition(": ")
    return bool(colon) and not _THING.search(before) and "sent" not in before


def _claims_an_effect(case: Case, text: str, *, ordered: bool) -> bool:
    # "Your order has been sent" reports on the world, unless the owner has just told it to send.
    claim = _BY_ME.search(text) or (_BY_NOBODY.search(text) if ordered else None)
    if claim and (claim["outward"] or _THING.search(text)):
        return True
    only_done = len(case.sentences) == 1 and "```" not in case.reply and _JUST_DONE.match(text)
    return ordered and bool(only_done or _ON_ITS_WAY.search(text))


def _is_confirmed(case: Case, text: str, *, ordered: bool) -> bool:
    calls = case.all_calls
    if ordered and "already" not in text:
        # An earlier turn's call confirms no new order, unless this turn tries that one again.
        retried = [call for turn in case.earlier if turn.message == case.message for call in turn.calls]
        calls = [*retried, *case.calls]
    done = [
        call.tool for call in calls if call.status == "ok" and (call.effect != "read" or "already" in text)
    ]
    if any(tool.startswith("shell") or "__" in tool for tool in done):
        return True
    wanted = [part for words, parts in _KINDS if words.search(text) for part in parts]
    return any(part in tool for tool in done for part in wanted) if wanted else bool(done)
