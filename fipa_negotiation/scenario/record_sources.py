"""One run, or one agent's store, as a source of records. Whatever is wrong with it becomes its `problem`.

Looking at a source that has not changed costs a few calls of `stat`, and opens nothing.
"""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Literal

from fipa_negotiation.audit.run_dir import Manifest, RunDir
from fipa_negotiation.documents.written import typed_name
from fipa_negotiation.errors import InputError, NegotiationError, brief, suggest
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.scenario.record_settings import agent_setting, run_setting
from fipa_negotiation.views.index import Index, Row, caught_up
from fipa_negotiation.views.journals import FileJournals, Journals, journals_at, stamp
from fipa_negotiation.views.models.base import clean
from fipa_negotiation.views.models.listing import SourceView, Summary
from fipa_negotiation.views.summary import searchable, summarise
from fipa_negotiation.views.tolerance import NONSENSE
from fipa_negotiation.views.viewer import Setting
from fipa_negotiation.views.words import distinct
from fipa_negotiation.wire import digest

_SETTING_UP = 60  # Seconds in which a run with no journal yet is not a problem.


def source_id(real_path: str) -> str:
    return digest(real_path)[:12]


class Source(ABC):
    kind: ClassVar[Literal["run", "agent"]]

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.id, self.name = path, name, path.stem if self.kind == "agent" else path.name
        self.title: str | None = None
        self.names: Mapping[str, str] = {}
        """By JID, the parties whose journals these are."""
        self.journals: Journals | None = None
        self.index = Index()
        self._lock = threading.RLock()
        self.failure: NegotiationError | None = None
        """Why nothing can be read from it."""
        self._description: object = ()
        self._state: object = ()
        self._at_rest = False
        self._changed: set[str] = set()
        self._setting: tuple[object, Setting] | None = None

    @abstractmethod
    def _described(self) -> object:
        """A stamp of the file that says what the source is."""

    @abstractmethod
    def _describe(self) -> None:
        """Read that file."""

    @abstractmethod
    def _is_unborn(self, error: NegotiationError) -> bool:
        """Whether the error only means that nothing has been negotiated yet."""

    @abstractmethod
    def _setting_from(self) -> tuple[Iterable[Path], Callable[[], Setting]]: ...

    @property
    def resting(self) -> bool:
        """Whether it is unlikely to change."""
        return False

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def view(self) -> SourceView:
        with self._lock:
            damaged = f"{self.index.damaged} of its cards cannot be read. Restore the store from a backup."
            problem = str(self.failure) if self.failure else damaged if self.index.damaged else None
            return SourceView(id=self.id, kind=self.kind, name=self.name, problem=problem)

    def refresh(self) -> None:
        with self._lock:
            try:
                self._refresh()
            except NegotiationError as error:
                self.failure = None if self._is_unborn(error) else error.with_traceback(None)
                if self.failure is None or not isinstance(error, InputError):  # It may pass with no file changing.
                    self._state, self._at_rest = (), False
                self._changed |= self.index.clear()

    def _refresh(self) -> None:
        if (description := self._described()) != self._description:
            self.close()
            self._changed |= self.index.clear()
            self._description, self.journals, self._state = description, None, ()
            self._describe()
        if self.journals is None or (state := self.journals.state()) == self._state:
            return
        # A file that is at rest, and has changed, may have been replaced or edited.
        self._state, self._at_rest = state, not self.journals.in_use
        if update := self.journals.read(lambda readings: self.index.read(readings, afresh=self._at_rest)):
            self._changed |= self.index.apply(update)
        self.failure = None

    def take_changes(self, *, gone: bool = False) -> set[str]:
        with self._lock:
            changed, self._changed = self._changed, set()
            return changed | self.index.clear() if gone else changed

    def rows(self) -> list[Row]:
        with self._lock:
            return list(self.index.rows.values())

    def text(self, row: Row) -> str:
        """What a search looks through."""
        row.text = ""
        with suppress(*NONSENSE):
            row.text = searchable(row.owner, row.parsed(), self.title, self._name)
        return row.text

    def summary(self, row: Row) -> Summary | None:
        """`None` for a damaged card, which then leaves the list."""
        try:
            card = row.shown or row.card()
        except NONSENSE:
            with self._lock:
                self.index.damaged += self.index.rows.pop(row.id, None) is not None
            return None
        if row.shown is None and card.lags and (journals := self.journals):
            with suppress(NegotiationError, KeyError):
                card = journals.read(lambda readings: caught_up(card, readings[card.owner]))
        row.shown = card
        names = distinct({jid: self._name(jid) for jid in card.parties})
        return summarise(card, self.id, self.title, names, self.index.pending.get(row.id, 0))

    def jid_of(self, party: str | None) -> str | None:
        """The party whose side alone is shown, if there is one."""
        party = typed_name(party, [*self.names, *self.names.values()])
        found = [jid for jid, name in self.names.items() if party in (jid, name, clean(name))]
        if party is not None and not found:
            cause = f"{brief(party)} has no journal in {self.name}"
            raise InputError("unknown-party", cause, suggest(party, self.names.values()))
        return found[0] if found else next(iter(self.names)) if self.kind == "agent" else None

    def setting(self) -> Setting:
        """The same object for as long as its files stay the same."""
        with self._lock:
            files, read = self._setting_from()
            stamps = self._description, [stamp(file) for file in files]
            if self._setting is None or self._setting[0] != stamps:
                self._setting = stamps, read()
            return self._setting[1]

    def close(self) -> None:
        if self.journals:
            self.journals.close()

    def _name(self, jid: str) -> str:
        return self.names.get(jid) or self.index.principal(jid)


class RunSource(Source):
    kind = "run"
    _manifest: Manifest

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(path, name)
        self._manifest_file, self._wary_until = f"{path}/run.json", time.monotonic() + _SETTING_UP

    @property
    def resting(self) -> bool:
        """Only a review brings a finished run back to life."""
        if self.failure:
            return time.monotonic() > self._wary_until
        return self._at_rest and not self.index.pending

    def _described(self) -> object:
        return stamp(self._manifest_file)

    def _describe(self) -> None:
        if not os.path.isdir(self.path):
            raise InputError("no-file", "this run's folder is gone", "Restore it.", file=str(self.path))
        if self._description is None:
            cause = "this run has no run.json, so it was cut short while it was being set up"
            raise InputError("not-a-run", cause, "Remove the folder.", file=str(self.path))
        run = RunDir(self.path)
        self._manifest = manifest = run.read_manifest()
        self.name = self.title = manifest.scenario
        self.names = {seat.jid: name for name, seat in manifest.parties.items()}
        self.journals = FileJournals(run.store)

    def _is_unborn(self, error: NegotiationError) -> bool:
        run = RunDir(self.path)
        with suppress(OSError):
            young = time.time() - run.manifest_file.stat().st_mtime < _SETTING_UP
            return young and self.journals is not None and not run.result_file.exists() and _is_blank(run.store)
        return False

    def _setting_from(self) -> tuple[Iterable[Path], Callable[[], Setting]]:
        run = RunDir(self.path)
        return (run.trust_file, run.scenario_file, run.ontology_file), lambda: run_setting(self.id, run, self._manifest)


class AgentSource(Source):
    kind = "agent"
    _file: AgentFile

    def _described(self) -> object:
        return stamp(self.path)

    def _describe(self) -> None:
        self._file = file = AgentFile.read(self.path)
        self.name = file.spec.name or file.jid
        self.names, self.index = {file.jid: self.name}, Index(file.jid)
        self.journals = journals_at(file.store)

    def _is_unborn(self, error: NegotiationError) -> bool:
        if self.journals is None:
            return False
        return _is_blank(store) if isinstance(store := self._file.store, Path) else error.code == "no-file"

    def _setting_from(self) -> tuple[Iterable[Path], Callable[[], Setting]]:
        file = self._file
        return [file.place.folder / file.spec.trust], lambda: agent_setting(self.id, file)


def _is_blank(store: Path) -> bool:
    """A store is one page long at most until its tables are made."""
    return (found := stamp(store)) is None or found[1] <= 4096
