"""What each signal is for, through the route."""

from datetime import UTC, datetime, timedelta

import pytest

LONG_ADVICE = " ".join(
    f"Point {number}: for a bike, what matters is which bike suits the ride, so try each bike you have."
    for number in range(30)
)


@pytest.fixture
def space(space):
    others = [
        "The invoice is due next month.",
        "I repotted the ferns.",
        "Choir practice ran late.",
        "Buy rice.",
    ]
    for number, text in enumerate(others):
        space.note(f"other{number}", text, at=f"2025-0{number + 1}-20T10:00:00Z")
    return space


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def test_meaning_finds_what_shares_no_word(space):
    space.note("cat", "We adopted a kitten called Miso.")
    assert space.ids("Which pet do I own?")[0] == "cat"


def test_the_speaker_who_is_named_comes_first(space):
    space.tell(("ada", "Ada Byrne", "I drive an old Volvo."))
    space.tell(("will", "Will", "I drive an old Saab."))
    space.note("mine", "I drive an old Fiat.")
    asked = {"What does Ada drive?": "ada", "What is Will's car?": "will", "What will I drive?": "mine"}
    assert {query: space.ids(query)[0] for query in asked} == asked


def test_an_answer_is_found_by_the_question_before_it(space):
    space.tell(("asks", "Bo", "Where did you go on holiday?"), ("answers", "Ada", "Lisbon, for a week."))
    space.tell(("elsewhere", "Ada", "Porto, for a week."))
    ids = space.ids("Where did Ada go on holiday?")
    assert ids[0] == "answers"


def test_neighbours_go_by_time_not_by_arrival(famulus, space):
    said = [
        ("answers", "Ada", "Lisbon.", 2),
        ("late", "Ada", "Porto.", 50),
        ("asks", "Bo", "Where was your holiday?", 1),
    ]
    said += [(f"chatter{n}", "Bo", "Right.", 10 + n) for n in range(3)]
    for id_, speaker, text, minute in said:
        one = {
            "id": id_,
            "thread": "t",
            "speaker": speaker,
            "text": text,
            "at": f"2026-01-05T10:{minute:02}:00Z",
        }
        famulus.post("/memory/messages", space=space.name, messages=[one])
    hits = {hit["id"]: hit["signals"] for hit in space.recall("Where was Ada's holiday?", limit=20)["hits"]}
    assert hits["answers"]["neighbours"] > 1 > hits["late"].get("neighbours", 0)


def test_long_replies_do_not_crowd_out_the_owners_one_line(space):
    for number in range(12):
        space.tell(
            (f"ask{number}", "me", f"Tips for ride {number}, please."),
            (f"tips{number}", "assistant", LONG_ADVICE),
        )
    space.tell(("mine", "me", "My bike is a green Halvard tourer."), ("noted", "assistant", LONG_ADVICE))
    assert space.ids("Which bike do I have?")[0] == "mine"


@pytest.mark.parametrize("query", ["What tyre pressure did you recommend?", "tyre pressure for gravel"])
def test_what_only_the_assistant_said_is_found(space, query):
    reply = f"{LONG_ADVICE} On gravel, keep the tyre pressure near 2.8 bar. {LONG_ADVICE}"
    space.tell(("ask", "me", "Help me plan Sunday."), ("reply", "assistant", reply))
    best = space.recall(query)["hits"][0]
    assert best["id"] == "reply"
    assert "2.8 bar" in best["text"]


def test_earlier_askings_do_not_bury_the_answer(space):
    space.tell(("told", "me", "My bike is a green Halvard tourer."), ("ok", "assistant", "Nice!"))
    for day in range(10, 22):
        asked = [(f"q{day}", "me", "What bike do I have?"), (f"a{day}", "assistant", "You ride a Halvard.")]
        space.tell(*asked, at=f"2026-01-{day}T10:00:00Z")
    assert space.ids("What bike do I have?")[0] == "told"


def test_a_follow_up_is_searched_with_the_question_before(space):
    space.note("dentist", "I saw the dentist on the 3rd, about a cracked molar.")
    space.note("boiler", "The boiler was serviced on the 9th.")
    assert space.ids("and when was that?", previous="Did I see the dentist?")[0] == "dentist"
    assert space.ids("and when was that?", previous="Was the boiler serviced?")[0] == "boiler"
    assert space.ids("When was the boiler serviced?", previous="Did I see the dentist?")[0] == "boiler"


def test_phrasings_are_merged(space):
    space.note("hindi", "Shaadi Jaipur mein hogi")
    space.note("english", "The caterer wants a deposit.")
    assert set(space.ids("caterer deposit", also=["shaadi kahan hogi"])[:2]) == {"hindi", "english"}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Where did I eat in March?", "03"),
        ("Where did I eat in July 2025?", "07"),
        ("Where did I eat on 2025-11-08?", "11"),
        ("Where did I eat between June and August 2025?", "07"),
        ("What happened on 8 November 2025?", "11"),
    ],
)
def test_a_date_in_the_question_picks_the_message(space, query, wanted):
    for month, place in (("03", "Luigi's"), ("07", "the Anchor"), ("11", "Sakura")):
        space.note(month, f"I had dinner at {place}.", at=f"2025-{month}-08T19:00:00Z")
    assert space.ids(query, as_of="2025-12-31")[0] == wanted


def test_a_dated_message_is_found_among_hundreds_that_match_better(space):
    space.tell(
        *((f"run{n}", "me", f"I went running, run {n}.") for n in range(300)), at="2025-06-01T08:00:00Z"
    )
    space.note("jog", "A slow jog by the canal.", at="2025-09-14T08:00:00Z")
    assert "jog" in space.ids("Where did I go running on 14 September 2025?", limit=3)


def test_last_week_counts_from_now_or_from_as_of(space):
    space.note("recent", "I watched a film about whales.", at=days_ago(7))
    space.note("old", "I watched a film about trains.", at="2025-05-07T20:00:00Z")
    space.note("older", "I watched a film about bees.", at="2025-02-07T20:00:00Z")
    assert space.ids("Which film did I watch last week?")[0] == "recent"
    then = space.ids("Which film did I watch last week?", as_of="2025-05-14T12:00:00Z", limit=50)
    assert then[0] == "old"
    assert "recent" not in then


def test_now_prefers_the_newer_and_history_does_not(space):
    space.note("old", "I work at Norrland Ferries.", at="2023-01-05T10:00:00Z")
    space.note("new", "I started a job at Quillon Bank.", at="2025-06-05T10:00:00Z")
    assert space.ids("Where do I work now?")[0] == "new"
    past = space.recall("Where did I use to work?")["hits"]
    assert past[0]["id"] == "old"
    assert not any("recency" in hit["signals"] for hit in past)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("मेरी किताब कहाँ है?", "hindi"),
        ("shaadi kab hai", "hinglish"),
        ("creme brulee", "french"),
        ("北京", "chinese"),
        ("ラーメン", "japanese"),
    ],
)
def test_other_languages_are_found_by_keyword(space, query, wanted):
    said = {
        "hindi": "मैंने किताबें अलमारी में रखीं",
        "hindi2": "कल हम सब लोग बाज़ार जाएँगे और बहुत सारी सब्ज़ी खरीदेंगे",
        "hinglish": "Riya ki shaadi December mein hai",
        "hinglish2": "kal office jaana hai yaar",
        "french": "J'adore la crème brûlée",
        "chinese": "我下个月去北京出差",
        "chinese2": "今天的天气很好，我们一起去公园散步吧",
        "japanese": "昨日ラーメンを食べた",
    }
    for id_, text in said.items():
        space.note(id_, text)
    assert space.ids(query)[0] == wanted
