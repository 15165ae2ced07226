"""A plan: a few steps in the order that they need, each a loop of its own, then a review and an answer."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import BaseModel, Field

from famulus_agent.acting import transcript
from famulus_agent.acting.calls import ERRORS
from famulus_agent.acting.loop import OUT_OF_ROUNDS, Ending, Loop, Work
from famulus_agent.fitting import clip
from famulus_agent.prompt import Prompt, listed_items
from famulus_common.contracts.actions import Call, Plan, PlanStep
from famulus_common.errors import Invalid
from famulus_common.toolbox import tool

MOST_STEPS = 8
MOST_TRIES = 2
MOST_QUESTIONS = 3
TITLE_CHARS = 300
GOAL_CHARS = 20_000
_ORDERING = re.compile(
    r"\b(?:first|then|next|after that|afterwards|finally|step by step)\b|^[^\S\n]*\d+[.)]\s", re.I | re.M
)

PLAN_FIRST = "If this request takes several dependent steps, call make_plan before anything else."
PLANNER = (
    f"Plan this in at most {MOST_STEPS} short steps, and do none of them yet. Call make_plan or, if you "
    "cannot, write a numbered list."
)
STEP = (
    "Do step {number} now, and no other: {title}\nAnswer with its result. Call give_up if it cannot be done, "
    "or ask_user if something essential is missing."
)
REVIEWER = (
    "Something went wrong along the way. Check each step's result against its aim. If one should be done "
    'again, answer "Redo N:" and what to do differently. Otherwise answer "OK".'
)
ANSWER = "Now answer the user from these results. Say plainly what failed or was skipped."


class _Step(BaseModel):
    title: Annotated[str, Field(min_length=1)]
    needs: list[int] = Field([], description="Numbers of the steps it depends on, from 1.")


async def make_plan(steps: Annotated[list[_Step], Field(min_length=1, max_length=MOST_STEPS)]) -> str:
    """Break a complex task into steps, which are then done in order."""
    _order([PlanStep(**dict(step)) for step in steps])
    return "Planned."


async def ask_user(question: Annotated[str, Field(min_length=1)]) -> str:
    """Ask for something essential that you cannot find out."""
    return "Asked."


async def give_up(reason: str) -> str:
    """Say why this step cannot be done."""
    return "Noted."


async def drop_plan() -> str:
    """End the plan, if the user's last message cancels it or is about something else."""
    return "Dropped."


MAKE_PLAN, ASK_USER, GIVE_UP, DROP_PLAN = (
    tool(one, "read") for one in (make_plan, ask_user, give_up, drop_plan)
)


def looks_complex(message: str) -> bool:
    return len(_ORDERING.findall(message[:GOAL_CHARS])) >= 2


async def draw_up(work: Work, prompt: Prompt, goal: str) -> Plan:
    """For when the owner asks for a plan. A model that makes none gets the whole task as one step."""
    work.reporter.stage("role", "planner")
    ending = await Loop(work, "plan", prompt.followed_by(PLANNER), exits=[MAKE_PLAN], role="planner").run()
    if ending.exit:
        return proposed_in(ending, goal)
    titles = (listed_items(ending.text)[:MOST_STEPS] if ending.by_model else []) or [goal]
    steps = [{"title": title, "needs": [place] if place else []} for place, title in enumerate(titles)]
    return _plan(goal, steps, ending.outside)


def proposed_in(ending: Ending, goal: str) -> Plan:
    assert ending.exit
    return _plan(goal, ending.exit.arguments["steps"], ending.exit.outside)


def answered(plan: Plan, answer: str) -> Plan:
    told = f"You asked: {plan.question}\nThe user answered: {answer[:GOAL_CHARS]}"
    return plan.model_copy(update={"question": "", "answers": [*plan.answers, told]})


class Execution:
    def __init__(self, work: Work, prompt: Prompt, plan: Plan, key: str) -> None:
        self._key = key
        self._work = work
        self._prompt = prompt
        self.plan = plan
        # What makes the review worth a model call.
        self._troubled = False
        self._no_redo = False
        self._made: defaultdict[int, list[Call]] = defaultdict(list)

    async def run(self) -> Ending | None:
        """None if the owner's message turned out not to answer the plan's question."""
        await self._show()
        if stopped := await self._do_steps(f"{self._key}/step"):
            return None if stopped.exit else stopped
        if self._troubled and not self._no_redo and self._work.rounds_left > 0:
            self._work.reporter.stage("role", "reviewer")
            review = await Loop(
                self._work, f"{self._key}/review", self._briefed(REVIEWER), role="reviewer"
            ).run()
            if self._reopen(review) and (stopped := await self._do_steps(f"{self._key}/redo")):
                return stopped
        self._work.reporter.stage("role", "synthesiser")
        return await Loop(self._work, "answer", self._briefed(ANSWER)).run()

    async def _do_steps(self, key: str) -> Ending | None:
        """Gives an ending if the plan cannot go on for now."""
        for place in _order(self.plan.steps):
            while (step := self.plan.steps[place]).status in ("pending", "asking"):
                if any(self.plan.steps[need - 1].status != "done" for need in step.needs):
                    await self._set(place, status="skipped", result="A step that it needs was not done.")
                elif self._work.rounds_left <= 0:
                    await self._set(place, status="skipped", result=f"Skipped, as {OUT_OF_ROUNDS}.")
                elif stopped := await self._try(f"{key}{place + 1}.{step.tries + 1}", place):
                    return stopped
        return None

    async def _try(self, key: str, place: int) -> Ending | None:
        step = self.plan.steps[place]
        exits = [GIVE_UP, *[ASK_USER] * (len(self.plan.answers) < MOST_QUESTIONS)]
        exits += [DROP_PLAN] * (step.status == "asking")
        prompt = self._briefed(STEP.format(number=place + 1, title=step.title), step)
        if tried := transcript.findings(self._made[place], self._work.room // 5):
            prompt = prompt.followed_by(tried, outside=self.plan.outside)
        await self._set(place, status="running")
        about = f"{step.title}\n{self.plan.goal}"
        ending = await Loop(self._work, key, prompt, about, exits, role=f"step {place + 1}").run()
        self.plan = self.plan.model_copy(update={"outside": self.plan.outside or ending.outside})
        self._made[place] += ending.calls
        self._work.done += ending.calls
        exit_name, given = (ending.exit.tool, ending.exit.arguments) if ending.exit else ("", {})
        if exit_name == "drop_plan":
            await self._set(place, status="skipped", result="The user dropped the plan.")
            return ending
        if exit_name == "ask_user":
            self.plan = self.plan.model_copy(update={"question": given["question"]})
            await self._set(place, status="asking")
            return Ending(given["question"], ending.outside)
        made = [call for call in ending.calls if call.service != "agent"]
        last = made[-1].status if made else "ok"
        self._troubled |= any(call.status in ERRORS for call in made)
        if not (exit_name or ending.cut) and last == "ok":
            await self._set(place, status="done", tries=step.tries + 1, result=ending.text)
            return None
        # Neither what the owner refused nor what may have happened already is tried again unasked.
        final = any(call.status in ("declined", "unknown") for call in made)
        self._troubled, self._no_redo = True, self._no_redo or final
        status = "failed" if final or step.tries + 1 >= MOST_TRIES else "pending"
        await self._set(place, status=status, tries=step.tries + 1, result=given.get("reason", ending.text))
        return None

    def _reopen(self, review: Ending) -> bool:
        wanted = re.match(r"\W*redo\D{0,8}(\d)\W*(.*)", review.text, re.I | re.S)
        if not (wanted and 1 <= int(wanted[1]) <= len(self.plan.steps)):
            return False
        again = {"status": "pending", "tries": MOST_TRIES - 1, "result": wanted[2]}
        steps = [
            step.model_copy(update=again if number == int(wanted[1]) else {"status": "pending", "result": ""})
            if number == int(wanted[1]) or step.status == "skipped"
            else step
            for number, step in enumerate(self.plan.steps, 1)
        ]
        self.plan = self.plan.model_copy(update={"steps": steps})
        return True

    def _briefed(self, instruction: str, current: PlanStep | None = None) -> Prompt:
        plan, share = self.plan, self._work.room // 3 // len(self.plan.steps)
        lines = [f"The task: {clip(plan.goal, self._work.room // 10)}", *plan.answers, "The plan:"]
        for number, step in enumerate(plan.steps, 1):
            state = "the last try went wrong" if step is current and step.result else step.status
            lines.append(f"{number}. {step.title} [{state}] {clip(step.result, share)}".rstrip())
        return self._prompt.followed_by("\n".join([*lines, "", instruction]), outside=plan.outside)

    async def _set(self, place: int, **changes: object) -> None:
        steps = list(self.plan.steps)
        steps[place] = steps[place].model_copy(update=changes)
        self.plan = self.plan.model_copy(update={"steps": steps})
        await self._show()

    async def _show(self) -> None:
        await self._work.runner.journal.save_plan(self.plan)
        self._work.reporter.plan(self.plan)


def _plan(goal: str, steps: list[dict[str, Any]], outside: bool) -> Plan:
    read = [_Step(**step) for step in steps]
    planned = [PlanStep(title=step.title[:TITLE_CHARS], needs=step.needs) for step in read]
    return Plan(goal=goal[:GOAL_CHARS], steps=planned, outside=outside)


def _order(steps: list[PlanStep]) -> list[int]:
    """As written, as far as their needs allow."""
    if any(not 1 <= need <= len(steps) for step in steps for need in step.needs):
        raise Invalid("A step needs one that does not exist.", "Steps are counted from 1.")
    sorter = TopologicalSorter({place: [need - 1 for need in step.needs] for place, step in enumerate(steps)})
    try:
        sorter.prepare()
    except CycleError:
        raise Invalid("Some steps need each other.", "Let each need only earlier ones.") from None
    order: list[int] = []
    ready: list[int] = []
    while ready := sorted([*ready, *sorter.get_ready()]):
        order.append(ready.pop(0))
        sorter.done(order[-1])
    return order
