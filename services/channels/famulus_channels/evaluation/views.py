"""What a run, and the list of runs, look like."""

from collections.abc import Sequence
from datetime import tzinfo

from famulus_channels.conversation.blocks import Block, Line, Rows, facts
from famulus_channels.conversation.wording import count, day_and_time
from famulus_common.contracts.evaluation import CONTEXT_CHARS, FIRST_HITS, ComparedRun, Run, Score

LEGEND = (
    f"Percent of the evidence found in the first {FIRST_HITS} hits, "
    f"and in a context of {CONTEXT_CHARS:,} characters."
)
EASIER = "Code takes a word or two from the message, so its questions are easier than yours."


def report(run: ComparedRun, zone: tzinfo) -> list[Block]:
    figures, before = run.figures, run.previous.figures if run.previous else None
    rows = [
        (name, *_cells(score, before.categories.get(name) if before else None))
        for name, score in figures.categories.items()
    ]
    overall = ("overall", *_cells(figures.overall, before.overall if before else None))
    table: list[Sequence[str | Line]] = [
        [Line(title, "quiet") for title in ("", "Asked", f"First {FIRST_HITS}", "Context")],
        *rows,
        [Line(cell, "strong") for cell in overall],
    ]
    was = f" (was {before.median_ms:,.1f})" if before else ""
    details = facts(
        ("Questions", _method(run)),
        ("Embeddings", _embeddings(run)),
        ("Recall time", f"{figures.median_ms:,.1f} ms, median{was}"),
        ("Change from", _baseline(run, zone)),
    )
    heading = Line(f"Run {run.id}: {_subject(run)}", "strong")
    legend = f"{LEGEND} {EASIER}" if run.method == "code" else LEGEND
    return [heading, Line(), Rows(table, main=0), Line(), details, Line(), Line(legend, "quiet")]


def history(runs: Sequence[ComparedRun], zone: tzinfo) -> list[Block]:
    blocks: list[Block] = []
    for run in runs:
        overall = run.figures.overall
        _, first, context = _cells(overall, run.previous.figures.overall if run.previous else None)
        against = f", against run {run.previous.id}" if run.previous else ""
        setting = f"{count(overall.questions, 'question')} {_method(run)}; {_embeddings(run)}"
        blocks += [
            Line(f"Run {run.id}: {_subject(run)}, {day_and_time(run.at, zone)}", "strong"),
            Line(f"First {FIRST_HITS} {first.strip()}, context {context.strip()}{against}"),
            Line(f"{setting}; {run.figures.median_ms:,.1f} ms", "quiet"),
            Line(),
        ]
    return [*blocks, Line(LEGEND, "quiet")]


def _cells(score: Score, before: Score | None) -> tuple[str, str, str]:
    return (
        f"{score.questions:>5,}",
        _percent(score.first_10, before.first_10 if before else None),
        _percent(score.in_context, before.in_context if before else None),
    )


def _percent(now: float, before: float | None) -> str:
    # Rounded first, so that the change is the difference of the figures that were shown.
    change = "" if before is None else f" ({round(now, 1) - round(before, 1):+.1f})"
    return f"{now:5.1f}{change}"


def _subject(run: Run) -> str:
    return run.data_set if run.method == "labels" else f"space {run.data_set}"


def _method(run: Run) -> str:
    return {
        "labels": "from the file, judged by its labels",
        "code": "written by code, judged by containment",
        "model": f"written and judged by the model {run.model}",
    }[run.method]


def _embeddings(run: Run) -> str:
    return "keywords alone" if run.embedding_model == "none" else run.embedding_model


def _baseline(run: ComparedRun, zone: tzinfo) -> str:
    if (previous := run.previous) is None:
        return "no comparable run yet"
    other = f", with {_embeddings(previous)}" if previous.embedding_model != run.embedding_model else ""
    return f"run {previous.id}, {day_and_time(previous.at, zone)}{other}"
