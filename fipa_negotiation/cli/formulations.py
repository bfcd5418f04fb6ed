"""`formulations`."""

import json
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fipa_negotiation.cli.output import JsonFlag, command, group
from fipa_negotiation.display.cells import counted
from fipa_negotiation.errors import InputError

if TYPE_CHECKING:
    from fipa_negotiation.advisor.prose.logbook import Logbook

app = group("List, share, export and forget what the planner has logged under --learn.")

Log = Annotated[Path, typer.Argument(help="The file that was given to --learn.")]
_SHOWN = 70


@app.command("list")
def list_entries(file: Log, as_json: JsonFlag = False) -> None:
    """List each formulation and whether it solved, oldest first. --json gives the whole of each."""
    with command(as_json) as output, _opened(file) as logbook:
        from fipa_negotiation.advisor.prose.prompt import words_of

        if as_json:
            output.result({"formulations": [asdict(one) | {"solved": not one.error} for one in logbook.entries()]})
            return
        entry = None
        for entry in logbook.entries():
            text = " ".join(words_of(entry.text).split())
            state = "failed" if entry.error else "shared" if entry.shared else "solved"
            output.say(f"{entry.id:>5}  {entry.at}  {state}  {text[:_SHOWN]}{'...' * (len(text) > _SHOWN)}")
        if entry is None:
            output.say("The log is empty.")


@app.command()
def share(
    file: Log,
    ids: Annotated[list[int], typer.Argument(help="Numbers from `list`.")],
    undo: Annotated[bool, typer.Option("--undo", help="Stop sharing them.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Let `serve` use entries as examples. Any of its clients may then learn what they say."""
    with command(as_json) as output, _opened(file) as logbook:
        logbook.share(ids := sorted(set(ids)), not undo)
        output.say(f"{'No longer shared' if undo else 'Shared'}: {', '.join(map(str, ids))}.")
        output.result({"unshared" if undo else "shared": ids})


@app.command()
def export(file: Log) -> None:
    """Print the last good formulation of each text, as JSON Lines of chat messages for fine-tuning."""
    with command(), _opened(file) as logbook:
        from fipa_negotiation.advisor.prose.prompt import as_chat

        for entry in logbook.entries(good=True):
            print(json.dumps(as_chat(entry)), flush=True)


@app.command()
def forget(
    file: Log,
    ids: Annotated[list[int] | None, typer.Argument(help="Numbers from `list`.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Forget every entry.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Erase entries, with every other entry that has the same text."""
    with command(as_json) as output, _opened(file) as logbook:
        if bool(ids) == everything:
            raise InputError("bad-value", "this does not say in one way what to forget", "Give either ids or --all.")
        count = logbook.forget(ids or None)
        output.say(f"Forgot {counted(count, 'entry', 'entries')}.")
        output.result({"forgotten": count})


def _opened(file: Path) -> "closing[Logbook]":
    from fipa_negotiation.advisor.prose.logbook import Logbook

    return closing(Logbook(file, create=False))
