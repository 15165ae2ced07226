"""What the memory service answers about the profile."""

from dataclasses import dataclass
from functools import partial

from famulus_common.contracts.profile import (
    AddProfileLine,
    Profile,
    ProfileLine,
    ReadProfile,
    RemoveProfileLine,
    RestoreProfile,
    WriteProfile,
)
from famulus_common.database import Connection
from famulus_common.errors import FamulusError
from famulus_memory.knowledge import facts
from famulus_memory.parts import Parts
from famulus_memory.plain_file import PlainFile
from famulus_memory.profile import editing, revising
from famulus_memory.profile.choosing import is_standing
from famulus_memory.profile.keeper import Edit, Keeper
from famulus_memory.profile.reading import Reading, checked, read
from famulus_memory.profile.sheet import Sheet, words_of

FILE_NAME = "user.md"


async def start(parts: Parts) -> Keeper:
    runtime = parts.runtime
    file = PlainFile(runtime.folder / FILE_NAME)
    keeper = Keeper(file, parts.knowledge, parts.bearings, strict=parts.strict)
    parts.knowledge.when_changed(keeper.facts_changed)
    parts.database.before_purge(keeper.tidy)
    parts.bearings.offer("profile", keeper.for_prompt)
    desk = ProfileDesk(keeper)
    await runtime.serve(ReadProfile, desk.read)
    await runtime.serve(WriteProfile, desk.write)
    await runtime.serve(AddProfileLine, desk.add)
    await runtime.serve(RemoveProfileLine, desk.remove)
    await runtime.serve(RestoreProfile, desk.restore)
    runtime.spawn(keeper.run())
    return keeper


@dataclass(frozen=True)
class ProfileDesk:
    keeper: Keeper

    async def read(self, _request: ReadProfile) -> Profile:
        notices = []
        try:
            await self.keeper.database.write(self.keeper.revise, anew=True)
        except FamulusError as error:
            notices.append(f"The profile could not be brought up to date. {error}")
        return await self.keeper.database.read(self._view, notices)

    async def write(self, request: WriteProfile) -> Profile:
        return await self._edit(partial(editing.replaced, text=request.text, version=request.version))

    async def add(self, request: AddProfileLine) -> Profile:
        return await self._edit(partial(editing.with_line, section=request.section, text=request.text))

    async def remove(self, request: RemoveProfileLine) -> Profile:
        return await self._edit(partial(editing.without_line, words=request.words))

    async def restore(self, _request: RestoreProfile) -> Profile:
        def restore(db: Connection) -> None:
            # Deletions that were made in the file are only known once it has been read.
            self.keeper.revise(db, anew=False)
            revising.allow_deleted(db)
            self.keeper.revise(db, anew=True)

        await self.keeper.database.write(restore)
        return await self.keeper.database.read(self._view, [])

    async def _edit(self, edit: Edit) -> Profile:
        await self.keeper.database.write(self.keeper.revise, anew=True, edit=edit)
        return await self.keeper.database.read(self._view, [])

    def _view(self, db: Connection, notices: list[str]) -> Profile:
        content, chooser = self.keeper.file.read(), self.keeper.chooser(db)
        sheet = checked(Sheet.parse(content.text), chooser)
        reading, deleted = read(sheet, chooser), chooser.holding(revising.deleted(db)).values()
        if content.problem:
            notices.append(self.keeper.trouble(content))
        notices += _about(reading)
        notices += [
            f'"{chooser.sentence(fact)}" has no line, but is a standing constraint and still goes with every'
            f" message. If it is wrong, correct or end fact {fact['id']}."
            for fact in deleted
            if is_standing(fact)
        ]
        lines = [
            ProfileLine(
                section=entry.section,
                text=words_of(entry.text),
                origin=entry.origin,
                fact=entry.fact and facts.view(db, entry.fact, chooser.zone),
                standing=entry.standing,
                left_out=entry.left_out,
            )
            for entry in reading.entries
        ]
        return Profile(
            text=str(sheet) if content.text.strip() else str(Sheet.blank(revising.revision(db))),
            version=sheet.version,
            lines=lines,
            chars=len(reading.prompt),
            deleted=facts.views(db, deleted, chooser.zone),
            notices=notices,
        )


def _about(reading: Reading) -> list[str]:
    reasons = {entry.left_out for entry in reading.entries}
    notices = {
        "The profile is over its limit, so some lines reach no prompt. Shorten your own.": "no_room"
        in reasons,
        "A line that you reworded is left out, as its fact no longer holds. Delete it, or take off its mark"
        " to keep it as your own.": "outdated" in reasons,
        "A line holds a secret, which is masked for the model. Take it out of the file.": reading.has_secrets,
    }
    return [notice for notice, applies in notices.items() if applies]
