"""Joins the fragments in which tool calls are streamed."""

import json
import secrets
from collections.abc import Mapping

from famulus_agent.llm.shapes import Json, as_object


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


class CallFragments:
    def __init__(self) -> None:
        self._calls: list[Json] = []
        self._by_index: dict[int, Json] = {}

    def add(self, fragment: Json) -> None:
        call = self._continued_by(fragment)
        if call is None:
            call = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        if isinstance(fragment.get("index"), int):
            self._by_index[fragment["index"]] = call
        call |= {key: value for key, value in fragment.items() if value and key not in ("index", "function")}
        function = call["function"]
        for key, value in as_object(fragment.get("function")).items():
            if value is None or (key == "name" and value == function["name"]):
                continue
            if key in ("name", "arguments"):
                function[key] += value if isinstance(value, str) else json.dumps(value)
            else:
                function[key] = value

    def calls(self, original_names: Mapping[str, str]) -> list[Json]:
        whole = [call for call in self._calls if call["function"]["name"]]
        for call in whole:
            function = call["function"]
            call["id"] = str(call["id"] or f"call_{secrets.token_hex(8)}")
            function["name"] = original_names.get(function["name"], function["name"])
            function["arguments"] = function["arguments"].strip() or "{}"
        return whole

    def _continued_by(self, fragment: Json) -> Json | None:
        """By index, else by id, else the last call, unless the fragment plainly starts another."""
        index, call_id = fragment.get("index"), fragment.get("id")
        name = as_object(fragment.get("function")).get("name")
        if isinstance(index, int):
            call = self._by_index.get(index)
        elif call_id and (same := [call for call in self._calls if call["id"] == call_id]):
            return same[0]
        else:
            call = self._calls[-1] if self._calls else None
        if call is None or not name or not call["function"]["name"]:
            return call
        if call_id:
            return call if call_id == call["id"] else None
        complete = is_json_object(call["function"]["arguments"])
        return None if complete and fragment["function"].get("arguments") else call
