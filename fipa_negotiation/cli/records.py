"""The work of `audit show`, `audit export` and `replay`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fipa_negotiation.acl.strings.printer import print_message
from fipa_negotiation.audit import export as exports
from fipa_negotiation.audit.acl_export import acl_messages
from fipa_negotiation.audit.chain import at_entry, walk
from fipa_negotiation.audit.narrate import narrate_entry, read_payload, show_terms, show_unsigned
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.cli.output import Output
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.documents.written import typed_name
from fipa_negotiation.errors import InputError, suggest
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.store.entry import read_private
from fipa_negotiation.store.journal import Row, Store
from fipa_negotiation.store.location import Location
from fipa_negotiation.wire import Json, dump, format_instant

if TYPE_CHECKING:
    from fipa_negotiation.scenario.config import AgentFile


def read_agent(source: Path) -> "AgentFile":
    from fipa_negotiation.scenario.config import AgentFile  # It would double the start of every other audit.

    return AgentFile.read(source)


def kind_of(source: Path) -> Literal["run", "agent", "journal", "export", "certificate"]:
    if source.is_dir():
        return "run"
    if ":/" in str(source) and not source.exists():  # It is not quoted, since it may hold a password.
        raise InputError("bad-record", "a store is not named by its URL here", "Name the agent's configuration.")
    with source.open("rb") as file:
        if file.read(15) == b"SQLite format 3":
            return "journal"
    if next(exports.read_lines(source), "").startswith('{"entry":'):  # Whatever its name, it is never read whole.
        return "export"
    if source.suffix in (".yaml", ".yml") or (source.suffix == ".json" and '"approver"' in read_text(source)):
        return "agent"
    start = "\n".join(islice(exports.read_lines(source), 3))
    if not start or '"entry"' in start or '"seal"' in start or '"prev"' in start:
        return "export"
    if start.startswith("{") and any(
        '"decision"' in line or "/certificate" in line for line in exports.read_lines(source)
    ):
        return "certificate"
    fix = "Name a run's folder, an agent's configuration, a journal, an export or a certificate."
    raise InputError("bad-record", "this is not a record", fix, file=str(source))


def journals_at(source: Path, party: str | None) -> tuple[Location, dict[str, str]]:
    """The store, and the JID of each chosen party by its name."""
    kind = kind_of(source)
    if kind == "run":
        return RunDir(source).store, {name: seat.jid for name, seat in RunDir(source).select(party).items()}
    if kind == "agent":
        file = read_agent(source)
        if typed_name(party, ()) not in (None, file.jid, file.spec.name):
            raise InputError("unknown-party", f"this is the agent {file.jid}", "Leave out --party.", file=str(source))
        return file.store, {file.spec.name or file.jid: file.jid}
    if kind != "journal":
        cause = f"this needs a journal, with its private data, and not the {kind}"
        raise InputError("bad-record", cause, "Name a run's folder or an agent's configuration.", file=str(source))
    with Store(source) as store:
        jids = store.parties()
    if party is not None and party not in jids:
        raise InputError("unknown-party", f"there is no journal of {party!r}", suggest(party, jids), file=str(source))
    return source, {jid: jid for jid in jids if party in (None, jid)}


def _records(source: Path, party: str | None, *, or_export: bool = False) -> Iterator[tuple[str, Iterator[Row]]]:
    if or_export and kind_of(source) == "export":
        yield str(source), ((line, None) for line in exports.read_lines(source) if not line.startswith(exports.SEAL))
        return
    path, jids = journals_at(source, party)
    with Store(path) as store:
        yield from ((name, store.rows(jid)) for name, jid in jids.items())


def show(source: Path, party: str | None, with_private: bool, output: Output) -> None:
    names = {seat.jid: name for name, seat in RunDir(source).select(None).items()} if source.is_dir() else {}
    journals = []
    for name, rows in _records(source, party, or_export=True):
        entries: list[Json] = []
        if not output.as_json:
            output.say((name, "bold"))
        for entry, (_, text) in walk(rows):
            with at_entry(entry.entry):
                private = read_private(entry, text) if with_private and text else {}
                if output.as_json:
                    message = {"message": read_payload(entry.jws)} if entry.jws else {}
                    entries.append(dump(entry) | message | ({"private_data": private} if private else {}))
                elif with_private or entry.kind != "answer" or entry.data.keys() & {"confirmed_by", "verdicts"}:
                    line = narrate_entry(entry.kind, entry.jws, entry.data, private, lambda jid: names.get(jid, jid))
                    output.say((f"{entry.entry:>5} {format_instant(entry.time)} ", "dim"), f"{entry.kind:<12}{line}")
        journals.append({"name": name, "entries": entries})
    output.result({"journals": journals})


def _one_journal(source: Path, party: str | None) -> tuple[Location, str]:
    path, journals = journals_at(source, party)
    if len(journals) != 1:
        raise InputError("missing-option", "an export is one party's", f"Add --party, one of: {', '.join(journals)}.")
    return path, next(iter(journals.values()))


def export(source: Path, party: str | None, key: Path | None) -> None:
    path, jid = _one_journal(source, party)
    if key is None and source.is_dir():
        (key,) = (RunDir(source).files(seat).key() for seat in RunDir(source).select(party).values())
    if key is None and kind_of(source) == "agent":
        key = source.parent / read_agent(source).spec.key
    if key is None:
        raise InputError("missing-option", "an export is sealed with the agent's key", "Add --key.")
    with Store(path) as store:
        for line in exports.export(store, jid, read_key(key)):
            print(line)


def export_acl(source: Path, party: str | None, conversation: str | None) -> None:
    """Nothing comes out of a record that does not verify."""
    with ExitStack() as stack:
        rows: Iterator[Row]
        if kind_of(source) == "export":
            findings = exports.verify_export(source, None)
            if typed_name(party, ()) not in (None, findings.name, findings.party):
                cause = f"this is the record of {findings.party}"
                raise InputError("unknown-party", cause, "Leave out --party.", file=str(source))
            rows = ((line, None) for line in exports.read_lines(source))
        else:
            path, jid = _one_journal(source, party)
            store = stack.enter_context(Store(path))
            findings, rows = Verifier(None).read(store.rows(jid), with_private=True), store.rows(jid)
        for message in acl_messages(rows, findings.entries, conversation):
            sys.stdout.buffer.write(f"{print_message(message)}\n".encode())  # UTF-8, whatever the locale.
        sys.stdout.buffer.flush()


def replay(source: Path, party: str | None, output: Output) -> None:
    from fipa_negotiation.audit import replay as replays

    conversations = []
    for name, rows in _records(source, party):
        for played in replays.replay(rows):
            deals = [spell_terms(deal.terms) for deal in played.deals]
            ending = "; ".join([played.outcome or "still open", *map(show_terms, deals)])
            if unsigned := [jid for deal in played.deals for jid in deal.unsigned_by]:
                ending += f"; {show_unsigned(unsigned)}"
            output.say(f"{name}: {played.moves} moves of {played.protocol} replay as recorded: {ending}")
            conversations.append({"party": name} | vars(played) | {"deals": deals, "unsigned_by": unsigned})
    if not conversations:
        output.say("The record holds no conversation.")
    output.result({"conversations": conversations})
