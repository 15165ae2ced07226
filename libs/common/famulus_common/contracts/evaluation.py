"""Measurements of recall. They hold figures and names, never a question or a message."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field

from famulus_common.contracts.base import Message, Operation, Route
from famulus_common.contracts.memory import MAIN_SPACE, Name, UpToDate

# Fixed, whatever the settings are, so that runs can be compared.
FIRST_HITS = 10
CONTEXT_CHARS = 6000

FEWEST_QUESTIONS, USUAL_QUESTIONS, MOST_QUESTIONS = 3, 30, 300

Percent = Annotated[float, Field(ge=0, le=100)]
Method = Literal["labels", "code", "model"]


@dataclass(frozen=True)
class Outcome:
    """How one question fared: the shares of its evidence that were found, from 0 to 1."""

    category: str
    first_10: float
    in_context: float
    seconds: float


class Score(Message):
    questions: int = Field(ge=1)
    first_10: Percent = Field(description="The mean share of the evidence that is in the first 10 hits.")
    in_context: Percent = Field(description="The same for a context of 6,000 characters.")

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        return cls(
            questions=len(outcomes),
            first_10=round(100 * fmean(outcome.first_10 for outcome in outcomes), 3),
            in_context=round(100 * fmean(outcome.in_context for outcome in outcomes), 3),
        )


class Figures(Message):
    overall: Score
    categories: dict[Name, Score] = Field(max_length=100)
    median_ms: float = Field(ge=0, allow_inf_nan=False, description="The time of one recall.")

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        names = sorted({outcome.category for outcome in outcomes})
        return cls(
            overall=Score.of(outcomes),
            categories={name: Score.of([one for one in outcomes if one.category == name]) for name in names},
            median_ms=round(1000 * median(outcome.seconds for outcome in outcomes), 2),
        )


class Run(Message):
    id: int
    at: AwareDatetime
    data_set: str = Field(description="The name of the file, or of the space that was asked about.")
    method: Method = Field(description="What the questions came from: a file's labels, code, or a model.")
    model: str | None = Field(description="The model that wrote and judged them.")
    embedding_model: str = Field(description="`none` if recall had keywords alone.")
    figures: Figures


class ComparedRun(Run):
    previous: Run | None = Field(description="The last comparable run before this one.")


class FinishedRun(ComparedRun):
    notices: list[str] = Field([], description="What to know in reading the figures.")


class KeepRun(Operation[FinishedRun]):
    """Keep the figures that a client measured on labelled questions."""

    service = "memory"
    name = "keep_evaluation"
    route = Route("POST", "/memory/evaluations", "write")

    data_set: Name
    fingerprint: Name = Field(description="A hash of the data. Runs with the same one are compared.")
    figures: Figures


class GenerateRun(UpToDate, Operation[FinishedRun]):
    """Make questions from a space, ask them and keep the figures. It uses the model, if there is one."""

    service = "memory"
    name = "generate_evaluation"
    route = Route("POST", "/memory/evaluations/generate", "write")
    timeout = 3600.0

    space: Name = MAIN_SPACE
    questions: int = Field(USUAL_QUESTIONS, ge=FEWEST_QUESTIONS, le=MOST_QUESTIONS)


class Runs(Message):
    runs: list[ComparedRun]


class ListRuns(Operation[Runs]):
    """The measurements of recall that were kept, newest first."""

    service = "memory"
    name = "list_evaluations"
    route = Route("GET", "/memory/evaluations", "read")
