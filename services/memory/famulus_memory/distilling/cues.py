"""The English wording that bears a predicate out. A claim that lacks it is for the owner to judge."""

from dataclasses import dataclass

from famulus_memory.patterns import any_word

NEGATION = any_word(
    r"not(?! only| just)|never|cannot|neither|nor|no (?:longer|way)|\w+n['’]t"
    r"|(?:do|does|did|is|are|was|have|has|ca|wo|ai)nt|(?:have|has|got|is|am|with|eat|speak|own) no"
)
TO_COME = any_word(
    r"will|\w+['’]ll|going to|gonna|about to|moving|starting|plan(?:s|ning)? (?:to|on)|(?:wants?|trying) to"
    r"|wanna|next \w+|tomorrow|soon"
)
FOR_A_WHILE = any_word(
    r"today|tonight|this (?:week|weekend|month|morning|evening)|for now|until|till|at the moment|right now"
    r"|temporarily|staying|for (?:\w+ ){1,3}(?:days?|weeks?|weekend|month|summer|holidays?)"
    r"|for (?:lunch|dinner|coffee|drinks)"
)
# Words that can stand between a subject and its verb without changing what is claimed.
FILLER = (
    r"am|is|are|was|were|have|has|had|been|do|does|don['’]?t|doesn['’]?t|not|no|longer|used to|stopped|quit"
    r"|now|still|just|also|both|all|then|already|actually|currently|finally|recently|officially|mostly"
    r"|really|always|since|got|so|and|but|well|oh|yes|yeah|btw|fyi|ok|okay|anyway|yesterday|today"
)

_TRADES = (
    r"accountant|actor|analyst|architect|baker|barber|barista|builder|carpenter|cashier|chef|cleaner|clerk"
    r"|consultant|dentist|designer|developer|director|doctor|editor|electrician|engineer|farmer|firefighter"
    r"|hairdresser|intern|journalist|lawyer|lecturer|librarian|manager|mechanic|midwife|nurse|officer"
    r"|paramedic|pharmacist|pilot|plumber|professor|programmer|receptionist|researcher|scientist|solicitor"
    r"|surgeon|teacher|technician|\w*therapist|translator|vet|waiter|waitress|welder|\w+ologist"
)
_IS = r"(?:am|is|are|im|(?<=['’])(?:m|s|re))"
_ARTICLE = r"(?:(?:an?|the|my|our|his|her|their) )?"
_DWELLING = r"(?:an? (?:\w+ ){1,2}(?:in|near) |the \w+ of |central |downtown |the )?"
_JOB = r"(?:(?:a|my|his|her|the) (?:\w+ )?(?:job|role|position|post))"


@dataclass(frozen=True)
class Wording:
    # One of these is in the value's clause.
    cue: str = ""
    # For a value that would replace another that is not enough: this leads right up to it.
    lead: str = ""
    # This leads up to a value that is over.
    ending: str = ""


_PARTED_WITH = rf"(?:sold|scrapped|got rid of|g[ai]ven? away) {_ARTICLE}(?:old )?"
_RESIGNED = r"(?:left|quit|lost(?= \w+ job)|(?:resigned|retired|fired|laid off) (?:from|by|as))"
_LIKING = r"lik(?:e|es|ed|ing)|lov(?:e|es|ed|ing)|enjoy\w*|ador\w+|fan|into|fond|keen|favou?rites?|prefer\w*"
ANY_OTHER = Wording(ending=rf"(?:quit|stopped|g[ai]ven? up|cancell?ed) {_ARTICLE}|{_PARTED_WITH}")
WORDINGS = {
    "lives_in": Wording(
        lead=r"(?:(?:liv(?:e|es|ed|ing)|based|settled|resid\w+)(?: \w+| with(?: \w+){1,2})? (?:in|at|on|near)"
        r"|(?:mov(?:ed|ing)|relocated|emigrated)(?: back| house| over| up| down| here| from(?: \w+){1,3})?"
        rf" (?:to|into)|(?:new )?(?:home|address) is(?: now)?(?: in)?) {_DWELLING}",
        ending=r"(?:moved|relocated|emigrated)(?: here| away)? (?:from|out of) (?:the )?",
    ),
    "works_at": Wording(
        lead=r"(?:(?:work(?:s|ed|ing)?|employed|hired|started(?: work| working)?"
        rf"|(?:started|took|accepted|got|have|has) {_JOB}|new job|job is|{_IS} an? (?:\w+ )?(?:{_TRADES}))"
        r"(?: as(?: \w+){1,3}| \w+ly| (?:part|full)[ -]time)? (?:at|for|by)|joined|employer is"
        rf"|{_RESIGNED}(?: \w+){{1,4}} (?:for|to join)) (?:the )?",
        ending=rf"{_RESIGNED} (?:{_JOB} (?:at|with) |the )?",
    ),
    "works_as": Wording(
        lead=r"(?:(?:work(?:s|ed|ing)?|job|started)(?: (?:at|for|in)(?: \w+){1,3})? as|job(?: title)? is"
        rf"|promoted to) {_ARTICLE}|(?:{_IS}|became)(?: now| no longer| not)? (?:an? )?"
        rf"(?=(?:an? )?(?:[\w-]+ ){{0,2}}(?:{_TRADES})\b)",
        ending=rf"{_RESIGNED} (?:{_JOB} as )?(?:an? )?",
    ),
    "drives": Wording(
        lead=r"(?:driv(?:e|es|en|ing)|drove|(?:new )?car(?: is|['’]s)(?: now)?)"
        rf" {_ARTICLE}(?:(?!to |from |in |past )\w+ )?",
        ending=_PARTED_WITH,
    ),
    "name": Wording(
        cue=r"name(?:['’]s| is)|call me|called|named|go by|(?-i:(?:[Ii]['’]?m|I am) [A-Z]\w+)",
    ),
    "birthday": Wording(cue=r"birthday|b-?day|born|turns?"),
    "born_in": Wording(cue=r"born|birthplace"),
    "allergic_to": Wording(cue=r"allerg\w+|anaphyla\w+|epipen", ending=rf"outgr[eo]wn? {_ARTICLE}"),
    "intolerant_to": Wording(cue=r"intoleran\w+|co?eliac|can(?:no|['’])?t (?:eat|have|drink|digest)"),
    "diet": Wording(
        cue=rf"diet|eats?|keeps?|(?:{_IS}|be|been|being|went|gone|bec[ao]me|turned)(?: [\w-]+){{0,3}}[ -]"
        r"(?:veg(?:an|etarian|gie)|pescatarian|halal|kosher|keto|free)"
    ),
    "speaks": Wording(cue=r"speak\w*|fluent|language|tongue|bilingual"),
    "likes": Wording(cue=_LIKING),
    "dislikes": Wording(
        cue=r"hat(?:e|es|ed)|dislik\w+|loath\w+|detest\w*"
        rf"|(?:not|never|\w+n['’]?t)(?: \w+){{0,2}} (?:{_LIKING}|stand|bear)"
    ),
    "owns": Wording(cue=r"own\w*|ha(?:ve|s)|got|bought|my|our|his|her", ending=_PARTED_WITH),
    "plays": Wording(cue=r"play\w*|practi[sc]\w+|t(?:ook|aken) up|learn\w*", ending=ANY_OTHER.ending),
}
