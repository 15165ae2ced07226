import pytest

from famulus_common.errors import Invalid
from famulus_search.sentences import sentences
from famulus_search.topics import Topic, subject_of

THURSDAYS = "I see a counsellor, Dr. Amory, on Thursdays. I also swim on Thursdays."


@pytest.mark.parametrize("phrase", ["counselling", "Dr Amory", "dr. amory", "AMORY", "Doctor Amory"])
def test_only_the_sentence_on_the_topic_goes(phrase):
    topic = Topic([phrase])
    assert topic.sentences_in(THURSDAYS) == ["I see a counsellor, Dr. Amory, on Thursdays."]
    assert topic.removed_from(THURSDAYS) == "I also swim on Thursdays."


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("counsellor", "Counseling helps"),
        ("therapy", "My therapist moved"),
        ("Zürich café", "the cafes of ZURICH"),
        ("Lodz", "We met in Łódź"),
        ("Zoë", "Zoe\u0308’s birthday"),
        ("O'Brien", "Ask O’Brien"),
        ("die", "The plant is dying"),
        ("possible", "a possibility"),
        ("Москва", "Я живу в Москве"),
        ("किताब", "मैंने दो किताबें खरीदीं"),
        ("心理咨询", "我周四去做心理咨询。"),
        ("서울", "서울에서 살아요"),
        ("Amory", "Book at https://dramoryclinic.example/slots"),
        ("Amory", "See notes_drAmory2.txt"),
        ("counselling", "mail team@citycounsellors.example"),
        ("art", "It is in my_art_folder"),
        ("Anna Berg", "Berg, Anna is on the list"),
        ("Anna Berg", "I spoke to Anna\nBerg about it"),
        ("心理咨询", "我去做心理\n咨询"),
        ("Acme Corp. Europe", "I left Acme Corp. Europe was too far"),
    ],
)
def test_a_phrase_matches_in_any_form(phrase, text):
    assert Topic([phrase]).mentioned_in(text)
    assert Topic([phrase]).removed_from(text) == ""


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("art", "The party starts at eight"),
        ("art", "https://party.example/start"),
        ("Amory", "A book on polyamory"),
        ("corn", "Round the corner"),
        ("counselling", "The council met"),
        ("Dr Amory", "Dr Okonjo is my dentist"),
        ("doctor visits", "My sister visits"),
        ("MS diagnosis", "The diagnosis was flu"),
        ("Anna Berg", "I like Anna. Berg is a town."),
        ("Anna Berg", "Anna likes tea\nTom Berg does not"),
        ("the", "The end"),
        ("", "Anything"),
    ],
)
def test_other_things_do_not_match(phrase, text):
    assert not Topic([phrase]).mentioned_in(text)
    assert Topic([phrase]).removed_from(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("One.  Two.\tAmory came. Three!\n", "One.  Two. Three!\n"),
        ("One. Amory came.\n\nTwo.", "One.\n\nTwo."),
        ("One.\n\nAmory came. Two.", "One.\n\nTwo."),
        ("One. Amory came. Amory left.", "One."),
        ("1. Swim\n2. See Amory\n3. Cook", "1. Swim\n3. Cook"),
        ("if x:\r\n    call(amory)\r\n    done()\r\n", "if x:\r\n    done()\r\n"),
        ("好。Amory来了。是", "好。是"),
    ],
)
def test_the_rest_stays_as_it_was(text, left):
    assert Topic(["Amory"]).removed_from(text) == left


def test_a_removal_does_not_leave_the_phrase_behind_anew():
    assert Topic(["Anna Berg", "Amory"]).removed_from("Hello.\nAnna\nAmory\nBerg") == "Hello."


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Mrs. Okonjo and Prof. Li met J. K. Smith in St. Ives.", 1),
        ("Bring fruit, e.g. Pears, by 5 p.m. on Jan. 3.", 1),
        ("I live on Baker St. I like it.", 2),
        ("I take vitamin D. My sister does not.", 2),
        ("We got pens, ink, etc. Then we left at 5 p.m. It rained.", 3),
        ("So did I. Tom did not.", 2),
        ("I am 42. She is not.", 2),
    ],
)
def test_an_abbreviation_ends_no_sentence(text, count):
    assert len(sentences(text)) == count


@pytest.mark.parametrize(
    ("about", "subject"),
    [
        ("everything about my counselling", "counselling"),
        ("Forget all that I told you about  Dr. Amory.", "Dr. Amory"),
        ('"the Lisbon trip"', "the Lisbon trip"),
        ("allergies", "allergies"),
        ("theatre", "theatre"),
    ],
)
def test_the_subject_is_what_follows_the_lead_in(about, subject):
    assert subject_of(about) == subject


@pytest.mark.parametrize(
    "about", ["everything", "it", "everything about me", "all of that", "Mr Will", "?!", " "]
)
def test_stop_words_are_no_subject(about):
    with pytest.raises(Invalid, match="names nothing"):
        subject_of(about)
