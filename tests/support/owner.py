"""An owner who says things on given days, and a model whose extractions are scripted."""

import itertools
import json

from support.engines import eventually
from support.model_server import says

_ids = itertools.count()


def fact(subject, predicate, value, quote=None, **more):
    """With no quote, the whole message is given as one."""
    return {"subject": subject, "predicate": predicate, "object": value, "quote": quote} | more


class Owner:
    def __init__(self, famulus):
        self.famulus = famulus
        self.model = famulus.model

    def model_finds(self, *facts, notes=()):
        def reply(body):
            message = body["messages"][-1]["content"].removeprefix("Message: ")
            quoted = [one | {"quote": one["quote"] or message} for one in facts]
            return says(json.dumps({"facts": quoted, "notes": list(notes)}))

        self.model.extract = reply

    def tell(self, at, text, *facts, notes=(), wait=True):
        """A message of that day, or of that moment, in a conversation of its own."""
        self.model_finds(*facts, notes=notes)
        return self.write(at, text, wait=wait)

    def write(self, at, text, *, wait=True):
        id_ = f"told-{next(_ids)}"
        message = {"id": id_, "thread": id_, "speaker": "me", "text": text}
        message["at"] = at if "T" in at else f"{at}T10:00:00"
        self.famulus.post("/memory/messages", messages=[message], distil=True)
        if wait:
            self.settle()
        return id_

    def chat(self, text, *facts, **options):
        self.model_finds(*facts)
        turn = self.famulus.say(text, debug=True, **options)
        self.settle()
        return turn

    def settle(self):
        eventually(lambda: not self.review()["waiting"], "distilling")

    def add(self, subject, predicate, value, since=None):
        return self.famulus.post(
            "/memory/facts", subject=subject, predicate=predicate, object=value, valid_from=since
        )

    def facts(self, **filters):
        return self.famulus.get("/memory/facts", **filters)["facts"]

    def knows(self, **filters):
        return {(one["subject"], one["predicate"], one["object"]) for one in self.facts(**filters)}

    def proposed(self):
        return self.review()["facts"]

    def reminded(self, question):
        """The facts and the quotes in the prompt of a turn in a new session."""
        lines = self.chat(question)["debug"]["prompt"][0]["content"].splitlines()
        known = "\n".join(line for line in lines if line.startswith("- "))
        return known, "\n".join(line for line in lines if line.startswith(("User: ", "Assistant: ")))

    def history(self, **filters):
        """Each fact that ever held, as its value, first day and last day."""
        return [
            (one["object"], (one["valid_from"] or "")[:10], (one["valid_to"] or "")[:10])
            for one in self.facts(history=True, **filters)
        ]

    def review(self):
        return self.famulus.get("/memory/review")

    def people(self):
        return self.famulus.get("/memory/entities", kind="person")["entities"]

    def notes(self):
        return self.famulus.get("/memory/export")["notes"]

    def recalled(self, query, kind, **options):
        hits = self.famulus.post("/memory/recall", query=query, **options)["hits"]
        return [hit["text"] for hit in hits if hit["kind"] == kind]

    def refusal(self, path, **body):
        return self.famulus.http.post(path, json=body).status_code
