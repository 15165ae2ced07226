"""A small file in LoCoMo's format."""

import json


def turn(dia_id, speaker, text, **more):
    return {"dia_id": dia_id, "speaker": speaker, "text": text, **more}


def question(text, category, *evidence):
    return {"question": text, "answer": "unused", "category": category, "evidence": list(evidence)}


def sample():
    """By keywords, the single-hop question is found, the multi-hop one by half, the temporal one not."""
    return {
        "conversation": {
            "speaker_a": "Zoë",
            "session_10_date_time": "2024-06-01T08:00",
            "session_10": [turn("D10:1", "Zoë", "Pottery is my other hobby.")],
            "session_2_date_time": "9 Apr 2024 00:30",
            "session_2": [turn("D2:1", "Zoë", "I row on the canal at dawn.")],
            "session_1_date_time": "1:05 pm on 2 March, 2024",
            "session_1": [turn("D1:1", "Ivo", "Meet Pip!", blip_caption="a grey parrot")],
            "session_11_date_time": "9:00 am on 1 July, 2024",
        },
        "qa": [
            question("Who has a parrot?", 4, "D:1:01"),
            question("Which hobby?", 1, "D10:1; D2:1", "D", "D7:7"),
            question("When was the regatta?", 2, "D2:1"),
            question("Would Ivo like Peru?", 3),
            {"question": "What is Zoë's parrot called?", "category": 5, "adversarial_answer": "Pip"},
        ],
    }


def saved(path, document, encoding="utf-8"):
    path.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding=encoding)
    return path
