"""The work of `audit show`, `audit export` and `replay`."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Literal

from fipa_negotiation.audit import export as exports
from fipa_negotiation.audit import replay as replays
from fipa_negotiation.audit.chain import at_entry, walk
from fipa_negotiation.audit.narrate import narrate_entry, read_payload, show_terms
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.cli.output import Output
from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.store.entry import read_private
from fipa_negotiation.store.journal import Journal, Row
from fipa_negotiation.wire import Json, dump, format_instant


def kind_of(source: Path) -> Literal["run", "journal", "export", "certificate"]:
    if source.is_dir():
        return "run"
    with source.open("rb") as file:
        if file.read(15) == b"SQLite format 3":
            return "journal"
    start = "\n".join(islice(exports.read_lines(source), 3))
    if not start or '"entry"' in start or '"seal"' in start or '"prev"' in start:
        return "export"
    if start.startswith("{") and any(
        '"decision"' in line or "/certificate" in line for line in exports.read_lines(source)
    ):
        return "certificate"
    fix = "Name a run's folder, a journal, an export or a certificate."
    raise InputError("bad-record", "this is not a record", fix, file=str(source))


def _journals(source: Path, party: str | None) -> dict[str, Path]:
    kind = kind_of(source)
    if kind == "run":
        return {name: files.journal for name, files in RunDir(source).select(party).items()}
    if kind != "journal":
        cause = f"this needs a journal, with its private data, and not the {kind}"
        raise InputError("bad-record", cause, "Name a run's folder or a journal file.", file=str(source))
    return {str(source): source}


def _rows(path: Path) -> Iterator[Row]:
    if kind_of(path) == "export":
        yield from ((line, None) for line in exports.read_lines(path) if not line.startswith(exports.SEAL))
        return
    with closing(Journal(path, create=False)) as journal:
        yield from journal.rows()


def show(source: Path, party: str | None, with_private: bool, output: Output) -> None:
    kind = kind_of(source)
    paths = {str(source): source} if kind == "export" else _journals(source, party)
    names = {seat.jid: name for name, seat in RunDir(source).read_manifest().parties.items()} if kind == "run" else {}
    journals = []
    for name, path in paths.items():
        entries: list[Json] = []
        if not output.as_json:
            output.say((name, "bold"))
        for entry, (_, text) in walk(_rows(path)):
            with at_entry(entry.entry):
                private = read_private(entry, text) if with_private and text else {}
                if output.as_json:
                    message = {"message": read_payload(entry.jws)} if entry.jws else {}
                    entries.append(dump(entry) | message | ({"private_data": private} if private else {}))
                elif with_private or entry.kind != "answer" or "confirmed_by" in entry.data:
                    line = narrate_entry(entry.kind, entry.jws, entry.data, private, lambda jid: names.get(jid, jid))
                    output.say((f"{entry.entry:>5} {format_instant(entry.time)} ", "dim"), f"{entry.kind:<12}{line}")
        journals.append({"name": name, "entries": entries})
    output.result({"journals": journals})


def export(source: Path, party: str | None, key: Path | None) -> None:
    journals = _journals(source, party)
    if len(journals) > 1:
        raise InputError("missing-option", "an export is one party's", f"Add --party, one of: {', '.join(journals)}.")
    if key is None and source.is_dir():
        (key,) = (files.key() for files in RunDir(source).select(party).values())
    if key is None:
        raise InputError("missing-option", "an export is sealed with the agent's key", "Add --key.")
    with closing(Journal(next(iter(journals.values())), create=False)) as journal:
        for line in exports.export(journal, read_key(key)):
            print(line)


def replay(source: Path, party: str | None, output: Output) -> None:
    conversations = []
    for name, path in _journals(source, party).items():
        for played in replays.replay(_rows(path)):
            deals = [spell_terms(deal.terms) for deal in played.deals]
            ending = "; ".join([played.outcome or "still open", *map(show_terms, deals)])
            output.say(f"{name}: {played.moves} moves of {played.protocol} replay as recorded: {ending}")
            conversations.append({"party": name} | vars(played) | {"deals": deals})
    if not conversations:
        output.say("The record holds no conversation.")
    output.result({"conversations": conversations})
