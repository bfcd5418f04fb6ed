"""A results folder's `settings.json`. It is written last, so a folder that has one has whole tables of one command."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from fipa_negotiation.display.dataset import Dataset
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.errors import InputError
from fipa_negotiation.lab.tables import write_tables
from fipa_negotiation.wire import VERSION, Record, Version, dump, load, parse_json

SETTINGS = "settings.json"
AGAIN = "Run the same command again with this folder as --out. It plays only what is missing."


@dataclass(frozen=True, slots=True, kw_only=True)
class TournamentSettings(Record):
    v: Version = VERSION
    rounds: int | None = None
    repeats: int
    seed: int
    self_play: bool
    timeout: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class SweepSettings(Record):
    v: Version = VERSION
    scenario: str
    paths: tuple[str, ...]
    seeds: int
    first_seed: int
    timeout: float | None = None


Kind = TypeVar("Kind", TournamentSettings, SweepSettings)


def keep_results(folder: Path, settings: Record, tables: Mapping[str, Dataset | None]) -> None:
    (folder / SETTINGS).unlink(missing_ok=True)
    write_tables(folder, tables)
    writer.update(folder / SETTINGS, writer.pretty(dump(settings)))


def read_settings(folder: Path, kind: type[Kind]) -> Kind:
    if not (file := folder / SETTINGS).exists():
        cause = "its negotiations are still being played, or were cut short"
        raise InputError("unfinished", cause, AGAIN, file=str(folder))
    with Place(file).blame():
        return load(kind, parse_json(read_text(file)))
