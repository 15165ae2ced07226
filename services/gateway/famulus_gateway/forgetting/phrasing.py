"""Tells a request to forget, and its confirmation, from ordinary talk."""

import re

from famulus_common.errors import Invalid
from famulus_search.sentences import sentences
from famulus_search.topics import subject_of

LONGEST_REQUEST = 300

_KNOWN = (
    r"(?:that )?(?:you (?:know|remember|have(?: stored)?)"
    r"|(?:i|we)(?:['’]ve| have)?(?: ever)? (?:said|told you|mentioned|discussed))"
)
_ABOUT = r"(?:about|regarding|concerning|related to|to do with)"
_REQUEST = re.compile(
    r"(?:(?:ok|okay|hey|famulus|now|actually|please|just),? )*"
    r"(?:(?P<asking>(?:can|could|would|will) you )|i(?: want| need|['’]d like) you to )?(?:please )?(?:"
    rf"forget (?:everything|anything|all) {_ABOUT}"
    # "Delete everything about pricing" may well be about a draft, so these verbs need memory named.
    rf"|(?:forget|erase|delete|wipe|remove) (?:everything|anything|all|what|whatever) {_KNOWN} {_ABOUT}"
    r"|(?:forget|erase|delete|wipe|remove) (?:all|your|all your) memor(?:y|ies) (?:of|about)"
    rf"|(?:erase|delete|wipe|remove) (?:everything|anything) {_ABOUT}(?=.* from (?:your )?memory)"
    # "Forget about the price, which is best?" changes the subject.
    r"|forget about(?!.*[,;:](?! please))"
    r") (?P<about>.+?)(?: from (?:your )?memory)?(?:,? (?:please|thanks|thank you))?(?P<end>[.!?]*)",
    re.IGNORECASE,
)
_YES = re.compile(
    r"(?:y|yes|yep|yeah|confirm|do it|go ahead)"
    r"(?:[,.!]? (?:please|do it|go ahead|(?:erase|forget|delete) it))*[.!]*",
    re.IGNORECASE,
)


def subject_to_forget(message: str) -> str | None:
    if len(message) > LONGEST_REQUEST or len(sentences(message)) != 1:
        return None
    request = _REQUEST.fullmatch(" ".join(message.split()))
    if request is None or ("?" in request["end"] and not request["asking"]):
        return None
    try:
        return subject_of(request["about"])
    except Invalid:
        return None


def is_plain_yes(message: str) -> bool:
    return len(message) <= LONGEST_REQUEST and bool(_YES.fullmatch(" ".join(message.split())))
