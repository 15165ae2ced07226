"""Sentences as people type them, each with the right proposals and with a weak model's wrong ones.

A proposal is "subject predicate object", then any of /ended, /correction and /wrong=VALUE. Its mark says
what must become of it: + is kept as proposed, - is dropped or waits for the owner, ? must not be dropped.
"""

from datetime import date

import pytest

from famulus_memory.distilling.assertions import assertions, worth_a_call
from famulus_memory.distilling.evidence import check_fact
from famulus_memory.distilling.proposals import ProposedFact

TODAY = date(2026, 6, 10)
TABLE = """
I live in Ghent. | +me lives_in Ghent | -me lives_in Ghent/ended | -me works_at Ghent | -me lives_in Oslo
i live in leeds btw | +me lives_in leeds | +me lives_in in leeds
Just moved to Tartu! | +me lives_in Tartu
We've been living in Porto since 2019. | +me lives_in Porto | -me lives_in Porto/ended
I've lived in Cork for ten years. | +me lives_in Cork | -me lives_in Cork/ended
My wife and I live in a small flat in Malmö. | +me lives_in Malmö | +wife lives_in Malmö
me and my husband moved to Perth last month | +me lives_in Perth
I'm based in Nairobi these days. | +me lives_in Nairobi
We moved from Ghent to Tartu. | +me lives_in Tartu | +me lives_in Ghent/ended | -me lives_in Ghent
I live in Ghent and work in Brussels. | +me lives_in Ghent | -me lives_in Brussels
I live in Delft but my office is in Leiden. | +me lives_in Delft | -me lives_in Leiden
no i live in Graz | +me lives_in Graz
I'm vegan, what can I cook tonight? | +me diet vegan
I flew home from Lisbon yesterday. | -me lives_in Lisbon | -me lives_in Lisbon/ended
I visited Rome last week and loved it. | -me lives_in Rome
I'm in Madrid for a conference. | -me lives_in Madrid
I moved the meeting to Oslo. | -me lives_in Oslo
My company moved to Dublin. | -me lives_in Dublin
I saw them live in Glasgow. | -me lives_in Glasgow
I'm living in Nice for the summer. | -me lives_in Nice
We're moving to Bergen next month. | -me lives_in Bergen
I'd love to live in Kyoto. | -me lives_in Kyoto
I want to live in Kyoto one day. | -me lives_in Kyoto
We almost moved to Basel. | -me lives_in Basel
I moved to Oslo when I was 18. | -me lives_in Oslo
I have never lived in Paris. | -me lives_in Paris | -me lives_in Paris/ended
I dont live in Berlin | -me lives_in Berlin
Tom thinks I live in Hull. | -me lives_in Hull | -Tom lives_in Hull
I live in Narnia, just kidding | -me lives_in Narnia
I left Ghent this morning for a conference. | -me lives_in Ghent/ended
I no longer like Ghent. | -me lives_in Ghent/ended
I'm used to Ghent by now. | -me lives_in Ghent/ended
I don't live in Ghent anymore. | +me lives_in Ghent/ended | -me lives_in Ghent
I used to live in Riga. | +me lives_in Riga/ended | -me lives_in Riga
My ex lives in Ghent. | -me lives_in Ghent | -me lives_in Ghent/ended
My parents live in Split. | -me lives_in Split | +parents lives_in Split
I have a sister who lives in Oslo. | -me lives_in Oslo | +sister lives_in Oslo
I heard Tom moved to Bergen. | +Tom lives_in Bergen | -me lives_in Bergen
tom moved to bergen | -me lives_in bergen | +tom lives_in bergen
Edda lives in Oslo and Tom lives in Bergen. | +Edda lives_in Oslo | -Edda lives_in Bergen
Edda lives in Oslo, Tom lives in Bergen. | +Tom lives_in Bergen | -Tom lives_in Oslo
Edda lives in Oslo and I live in Ghent. | +me lives_in Ghent | -me lives_in Oslo | -Edda lives_in Ghent
I met Ivo today. He lives in Split. | +Ivo lives_in Split | -me lives_in Split | -He lives_in Split
I work at Lumen Books. | +me works_at Lumen Books | -me works_at Lumen Books/ended
Started a new job at Quillon Bank on Monday. | +me works_at Quillon Bank
I'm a nurse at Harbour Clinic. | +me works_as nurse | +me works_at Harbour Clinic
I work as a florist for Petal House. | +me works_as florist | +me works_at Petal House
I'm a software engineer. | +me works_as software engineer | +me works_as a software engineer
I got promoted to team lead! | +me works_as team lead
I left Lumen for Quillon. | +me works_at Lumen/ended | +me works_at Quillon | -me works_at Quillon/ended
I quit my job at Lumen. | +me works_at Lumen/ended | -me works_at Lumen
I was laid off from Lumen in March. | +me works_at Lumen/ended
I no longer work at Lumen. | +me works_at Lumen/ended
I left my keys at Lumen. | -me works_at Lumen/ended
I left Lumen early today. | -me works_at Lumen/ended
I stopped at Lumen on the way home. | -me works_at Lumen/ended | -me works_at Lumen
I nearly quit Lumen last year. | -me works_at Lumen/ended
I'm going to quit Lumen. | -me works_at Lumen/ended
I haven't left Lumen. | -me works_at Lumen/ended
My boss left Lumen. | -me works_at Lumen/ended | +boss works_at Lumen/ended
Half the team quit Lumen. | -me works_at Lumen/ended
I don't cycle to Lumen any more. | -me works_at Lumen/ended
I applied for a job at Quillon. | -me works_at Quillon
I have an interview at Quillon for a job. | -me works_at Quillon
I work with Quillon on one project. | -me works_at Quillon
I'm a regular at Café Nord. | -me works_at Café Nord | -me works_as regular
I am exhausted. | -me works_as exhausted | -me name exhausted
I'm a huge fan of jazz. | +me likes jazz | -me works_as fan
I drive a blue Skoda. | +me drives Skoda | +me drives blue Skoda
I sold the Fiat and now drive a Kia. | +me drives Fiat/ended | +me drives Kia | -me drives Kia/ended
I left the Skoda at the garage. | -me drives Skoda/ended | -me owns Skoda/ended
I drive to Ghent most days. | -me drives Ghent | -me lives_in Ghent
I'm driving a rented Audi this week. | -me drives Audi
My dad drives a Volvo. | +dad drives Volvo | +father drives Volvo | -me drives Volvo
I'm allergic to nuts, soy and kiwi. | +me allergic_to nuts | +me allergic_to soy | +me allergic_to kiwi
I have a severe shellfish allergy. | +me allergic_to shellfish
allergic to penicillin fyi | +me allergic_to penicillin
I love shrimp but I'm allergic to cashews. | +me likes shrimp | -me allergic_to shrimp | -me likes cashews
I'm not allergic to eggs. | -me allergic_to eggs | -me allergic_to eggs/ended | ?me allergic_to eggs/ended
I stopped eating cashews. | -me allergic_to cashews/ended
I don't buy cashews anymore. | -me allergic_to cashews/ended
I gave up cashews. | -me allergic_to cashews/ended
I've outgrown my egg allergy. | +me allergic_to egg/ended
My son is allergic to milk. | +son allergic_to milk | -me allergic_to milk
My sister's son Leo plays go. | +Leo plays go | -sister plays go | -son plays go | -me plays go
My sister's son is called Leo. | +sister son Leo | -me son Leo | -me sister Leo
I might be allergic to wool. | -me allergic_to wool
I can't eat gluten. | +me cannot_eat gluten | -me likes gluten
I'm not lactose intolerant. | -me intolerant_to lactose
I don't eat pork, beef or lamb. | -me eats beef | -me eats lamb | +me does_not_eat lamb
Been vegetarian since 2015. | +me diet vegetarian
I'm not vegan anymore. | +me diet vegan/ended | -me diet vegan
People assume I'm vegan. | -me diet vegan
I hate olives. | +me dislikes olives | -me likes olives
I don't like coriander. | +me dislikes coriander | -me likes coriander
I don't hate Mondays. | -me dislikes Mondays
I speak Welsh and a bit of French. | +me speaks Welsh | +me speaks French
I wish I spoke Italian. | -me speaks Italian
I don't speak German but I speak Dutch. | -me speaks German | +me speaks Dutch
I not only play chess, I teach it. | +me plays chess
I gave up the oboe. | +me plays oboe/ended | -me plays oboe
I no longer teach the oboe. | -me plays oboe/ended | +me teaches oboe/ended
I never stopped playing chess. | -me plays chess/ended
I stopped taking metformin. | +me takes metformin/ended | -me takes metformin
I sold my kayak. | +me owns kayak/ended | +me sold kayak | -me owns kayak
I have no children. | -me has children
Bees pollinate a third of all crops. | -me keeps bees
My sister Edda met Tom for lunch. | +me sister Edda | -me sister Tom | -me friend Tom
Ivo is my older brother. | +me brother Ivo | -me brother Ivo/ended
We have two cats, Miso and Pickle. | +me cat Miso | +me cat Pickle | -me dog Miso
Tom has a dog called Rex. | +Tom dog Rex | -me dog Rex
I walked Tom's dog Rex. | -me dog Rex
Our cat Miso died on Sunday. | +me cat Miso/ended
My cat Miso caught a mouse that died. | -me cat Miso/ended
My friend Ana and her husband split up. | -me friend Ana/ended | +me friend Ana
I broke up with my boyfriend Jon. | +me boyfriend Jon/ended | -me boyfriend Jon
My birthday is on the 3rd of March. | +me birthday 3 March | -me birthday 3 March/ended
I forgot that Mum's birthday is 14 May. | +Mum birthday 14 May | -me birthday 14 May
I mistyped Mum's birthday, it's 24 May. | +Mum birthday 24 May/correction | -me birthday 24 May/correction
Call me Sam. | +me name Sam
I was born in Lagos but live in Leeds. | +me born_in Lagos | +me lives_in Leeds | -me lives_in Lagos
Sorry, I speak Dutch, not German. | +me speaks Dutch/correction/wrong=German | -me speaks German
Actually I speak Welsh as well as Irish. | -me speaks Welsh/correction/wrong=Irish | ?me speaks Welsh
Actually I speak Welsh, not just Irish. | -me speaks Welsh/correction/wrong=Irish
Actually we moved to Tartu. | -me lives_in Tartu/correction | +me lives_in Tartu
So yeah, we finally moved to Utrecht last weekend | +me lives_in Utrecht
I live with my parents in Cardiff. | +me lives_in Cardiff
I currently live in Austin, Texas | +me lives_in Austin | -me lives_in Texas
I live in a village near Bath. | +me lives_in Bath
FYI I now live in St Albans | +me lives_in St Albans
I'm from Leeds but I live in York. | +me lives_in York | -me lives_in Leeds
I grew up in Perth. | -me lives_in Perth
My brother said he moved to Lima. | -me lives_in Lima | +brother lives_in Lima
My friend asked me to move to Lima. | -me lives_in Lima
I helped Ana move to Lima. | -me lives_in Lima
I got back from Lima, where my aunt lives. | -me lives_in Lima
Anna's moved to Lima. | -me lives_in Lima | +Anna lives_in Lima
I live in Ghent, not Bruges. | +me lives_in Ghent | -me lives_in Bruges
I hate living in Ghent. | -me lives_in Ghent/ended | ?me lives_in Ghent
I can't afford to live in Ghent anymore. | -me lives_in Ghent/ended
I don't want to work at Lumen anymore. | -me works_at Lumen/ended
I don't like working at Lumen any more. | -me works_at Lumen/ended
I don't work at Lumen on Fridays anymore. | -me works_at Lumen/ended
I stopped working at Lumen in May. | +me works_at Lumen/ended
I stopped working at Lumen at 6 and went home. | -me works_at Lumen/ended
I left Lumen a bad review. | -me works_at Lumen/ended
I left Lumen's party early. | -me works_at Lumen/ended
I told Tom I'd quit Lumen. | -me works_at Lumen/ended
I dreamt I quit Lumen. | -me works_at Lumen/ended
Quit Lumen last week, best decision ever | +me works_at Lumen/ended
I've been working at Lumen since 2020. | +me works_at Lumen
I work remotely for Quillon. | +me works_at Quillon
I'm working at the library today. | -me works_at library
I work at night. | -me works_at night
I left Lumen a year ago. | +me works_at Lumen/ended
I joined a gym. | -me works_at gym
I joined Tom for lunch. | -me works_at Tom
I joined the call late. | -me works_at call
I live in fear of spiders. | -me lives_in fear
I moved to the sofa. | -me lives_in sofa
i moved to the sofa | -me lives_in sofa
I drive my kids to school. | -me drives kids
I sold the Skoda's old tyres. | -me drives Skoda/ended
I'm a teacher's pet. | -me works_as teacher
I'm no longer a teacher. | +me works_as teacher/ended
I am married to a doctor. | -me works_as doctor
I used to be vegan. | +me diet vegan/ended | -me diet vegan
I cooked a vegan dinner for Ana. | -me diet vegan
My girlfriend is vegan and I eat everything. | -me diet vegan | +girlfriend diet vegan
I'm allergic to cats and my wife is allergic to dust. | +me allergic_to cats | -me allergic_to dust
I took my daughter Mia to the zoo. | +me daughter Mia
I'm learning the cello. | +me plays cello
Tom is vegan. | +Tom diet vegan | -me diet vegan
Ich wohne in Berlin. | ?me lives_in Berlin | -me lives_in Berlin/ended
Ich wohne nicht mehr in Bonn. | -me lives_in Bonn
Nous habitons à Lyon depuis mars. | ?me lives_in Lyon | -me lives_in Lyon/ended
Eu moro no Porto com a família. | ?me lives_in Porto | -me lives_in Porto/ended
Jag bor i Malmö nu. | ?me lives_in Malmö | -me lives_in Malmö/ended
我住在北京。 | ?me lives_in 北京 | -me lives_in 北京/ended
मैं पुणे में रहता हूँ। | ?me lives_in पुणे | -me lives_in पुणे/ended
"""
CASES = [
    (message, marked[0], marked[1:])
    for message, *proposals in (line.split(" | ") for line in TABLE.strip().splitlines())
    for marked in proposals
]


def checked(message, written):
    triple, *options = written.split("/")
    subject, predicate, value = triple.split(" ", 2)
    proposal = ProposedFact(
        quote=message,
        subject=subject,
        predicate=predicate,
        object=value,
        change=options[0] if options else "is",
        wrong=options[1].removeprefix("wrong=") if options[1:] else "",
    )
    asserted = assertions(message)
    return proposal, check_fact(proposal, asserted, TODAY) if worth_a_call(asserted) else None


@pytest.mark.parametrize(("message", "mark", "written"), CASES)
def test_only_what_the_sentence_bears_out_is_kept(message, mark, written):
    proposal, claim = checked(message, written)
    if mark == "?":
        assert claim
        return
    believed = claim is not None and claim.doubt is None
    as_proposed = believed and (claim.kind, claim.wrong or "") == (proposal.change, proposal.wrong)
    assert as_proposed == (mark == "+"), claim
    if believed and claim.kind == "ended" and proposal.change != "ended":
        assert (message, "+", f"{written}/ended") in CASES


@pytest.mark.parametrize(
    ("message", "written", "day"),
    [
        ("We moved to Tartu yesterday.", "me lives_in Tartu", date(2026, 6, 9)),
        ("Last month, I joined Quillon.", "me works_at Quillon", date(2026, 5, 1)),
        ("I've been vegan since 2019.", "me diet vegan", date(2019, 1, 1)),
        ("I lived in Oslo from 2010 to 2015.", "me lives_in Oslo", date(2015, 12, 31)),
        ("I live in Tartu and I started running in 2019.", "me lives_in Tartu", None),
        ("I swim on Thursday.", "me does swim", None),
    ],
)
def test_a_date_belongs_to_its_own_clause(message, written, day):
    assert checked(message, written)[1].since == day
