"""Markdown for the terminal, one top-level block at a time so that a reply can be drawn as it grows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import box, markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from famulus_channels.cli.terminal.screen import Screen

# With these rules on, rich would leave out tags such as <div> and the addresses of images and references.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
PARSER.disable(["reference", "image"])
ASCII_MARKS = {" • ": " * ", "▌ ": "| "}
ASCII_RULE = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(markdown.CodeBlock):
    """No indent and no background, so that the code can be copied as it is."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = Syntax("", self.lexer_name, theme="ansi_dark").highlight(self.text.plain.expandtabs(4))
        code.rstrip()
        yield Text(f"```{'' if self.lexer_name == 'text' else self.lexer_name}", "quiet")
        if code:
            yield Text.assemble(code, overflow="fold")
        yield Text("```", "quiet")


class _Item(markdown.ListItem):
    def render_number(
        self, console: Console, options: ConsoleOptions, number: int, last_number: int
    ) -> RenderResult:
        parts = iter(super().render_number(console, options, number, last_number))
        numeral = next(parts, None)
        if isinstance(numeral, Segment):
            yield Segment(f"{number}. ".rjust(len(numeral.text)), numeral.style)
        yield from parts


class _Table(markdown.TableElement):
    rule = box.SIMPLE_HEAD

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.box, table.show_edge = self.rule, False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _AsciiTable(_Table):
    rule = ASCII_RULE


class _Block(markdown.Markdown):
    elements = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "list_item_open": _Item,
        "table_open": _Table,
    }

    def __init__(self, tokens: list[Token]) -> None:
        # Links show their address instead of hiding it behind their text.
        super().__init__("", hyperlinks=False)
        self.parsed = tokens


class _AsciiBlock(_Block):
    elements = _Block.elements | {"table_open": _AsciiTable}

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in super().__rich_console__(console, options):
            if isinstance(part, Segment) and part.text in ASCII_MARKS:
                yield Segment(ASCII_MARKS[part.text], part.style)
            else:
                yield part


def _blocks(text: str) -> Iterator[list[Token]]:
    block: list[Token] = []
    for token in PARSER.parse(text):
        block.append(token)
        if token.level == 0 and token.nesting <= 0:
            yield block
            block = []


def _tidy(screen: "Screen", inline: Token) -> None:
    children = [child for child in inline.children or [] if child.markup != "autolink"]
    for child in children:
        # Parsing decodes entities and addresses, which can spell control characters.
        child.content = screen.clean(child.content)
        if child.type == "softbreak":
            child.type = "hardbreak"
    inline.children = children


def markdown_lines(screen: "Screen", text: str) -> list[str]:
    lines: list[str] = []
    for tokens in _blocks(screen.clean(text)):
        for token in tokens:
            if token.children:
                _tidy(screen, token)
        kind = _AsciiBlock if screen.is_ascii else _Block
        drawn = "\n".join(screen.render(kind(tokens))).strip("\n")
        if drawn:
            lines += ["", *drawn.split("\n")]
    return lines[1:]


def settled_length(text: str) -> int:
    """How much of a growing text is made of blocks that nothing to come can change."""
    # An unfinished line can still turn into something else, as `2` does into `2. item`.
    lines = text.split("\n")[:-1]
    starts = [tokens[0].map[0] for tokens in _blocks("\n".join(lines) + "\n") if tokens[0].map]
    return sum(len(line) + 1 for line in lines[: starts[-1]]) if len(starts) > 1 else 0
