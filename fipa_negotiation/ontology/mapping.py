"""A mapping between the ontology that a company thinks in and one that it signs in.

One that loads accounts for every term of both, and loses nothing within the values that they share.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.mapping_deal import check_fixed_quantity, check_quantity, check_value
from fipa_negotiation.ontology.mapping_entries import build_pair, only_keys
from fipa_negotiation.ontology.mapping_pairs import Pair
from fipa_negotiation.ontology.mapping_spec import EntrySpec, MappingSpec, fold, read_partner
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Terms, Value, spell
from fipa_negotiation.wire import Json, canonical_digest


@dataclass(frozen=True, eq=False)
class OntologyMapping:
    name: str
    version: int
    own: Ontology
    agreed: Ontology
    partners: tuple[str, ...]
    pairs: tuple[Pair, ...]
    own_fixed: Terms
    agreed_fixed: Terms

    @cached_property
    def digest(self) -> str:
        return canonical_digest(self.describe())

    def serves(self, jid: str) -> bool:
        """Whether we open in the agreed ontology with this counterparty."""
        bare = fold(jid).partition("/")[0]
        return bare in self.partners or bare.rpartition("@")[2] in self.partners

    def describe(self) -> Json:
        """Everything that decides a translation, in canonical form. `read_mapping` is its inverse."""
        terms = [pair.describe() for pair in sorted(self.pairs, key=lambda pair: pair.own.name)]
        for side, fixed in (("own", self.own_fixed), ("agreed", self.agreed_fixed)):
            terms += [{side: name, "fixed": spell(fixed[name])} for name in sorted(fixed)]
        ontologies = {"own": _identity(self.own), "agreed": _identity(self.agreed)}
        return {"format": 1, "name": self.name, "version": self.version, **ontologies, "terms": terms}

    def on(self, day: date) -> Translation:
        """For a conversation that opened on this UTC day."""
        return Translation(self.own, self.agreed, self.pairs, self.own_fixed, self.agreed_fixed, day)


def load_mapping(path: Path, find: Callable[[object, Place], Ontology]) -> OntologyMapping:
    data, place = read_document(path)
    spec = MappingSpec.parse(data, place)
    return _build(spec, find(spec.own, place.at("own")), find(spec.agreed, place.at("agreed")), place)


def read_mapping(described: Json, own: Ontology, agreed: Ontology) -> OntologyMapping:
    """Rebuild a mapping from `describe()`. It has no partners."""
    place = Place().at("mapping")
    spec = MappingSpec.parse(described, place)
    for side, ontology in (("own", own), ("agreed", agreed)):
        if getattr(spec, side) != _identity(ontology):
            cause = f"the mapping {spec.name} was made for another {side} ontology than this {ontology.reference}"
            raise CheckError("ontology-mismatch", cause, "Use the ontology whose hash the mapping records.")
    return _build(spec, own, agreed, place)


def _identity(ontology: Ontology) -> Json:
    return {"ontology": ontology.reference, "digest": ontology.digest}


class _Side:
    """The terms of one ontology that the entries so far have accounted for."""

    def __init__(self, key: str, ontology: Ontology) -> None:
        self.key, self.ontology = key, ontology
        self.taken: dict[str, int] = {}
        self.fixed: dict[str, Value] = {}

    def take(self, name: str, index: int, place: Place) -> Term:
        with place.at(self.key).blame():
            term = self.ontology.term(name)
        if (earlier := self.taken.setdefault(name, index)) != index:
            cause = f"the {self.key} term {name} is already mapped in terms[{earlier}]"
            raise place.at(self.key).error("not-one-to-one", cause, "Map each term once.")
        return term

    def fix(self, term: Term, entry: EntrySpec, place: Place) -> None:
        if entry.fixed is None:
            other = "agreed" if self.key == "own" else "own"
            fix = f"Add `{other}`, or `fixed` with its value if only {self.ontology.name} has it."
            raise place.error("unmapped-term", f"{term.name} has neither a counterpart nor a fixed value", fix)
        only_keys(entry, ("fixed",), "a term with no counterpart", place)
        with place.at("fixed").blame():
            self.fixed[term.name] = term.parse(entry.fixed)

    def check_complete(self, place: Place) -> None:
        if left := [name for name in self.ontology.terms if name not in self.taken]:
            cause = f"the {self.key} ontology {self.ontology.name} has terms that are not mapped: {', '.join(left)}"
            fix = f"Pair each with its counterpart, or add `{{{self.key}: {left[0]}, fixed: VALUE}}`."
            raise place.error("unmapped-term", cause, fix)


def _build(spec: MappingSpec, own: Ontology, agreed: Ontology, place: Place) -> OntologyMapping:
    partners = [read_partner(raw, place.at("partners", index)) for index, raw in enumerate(spec.partners or ())]
    ours, theirs, pairs = _Side("own", own), _Side("agreed", agreed), []
    for index, entry in enumerate(spec.terms):
        here = place.at("terms", index)
        if entry.own is not None and entry.agreed is not None:
            pair = build_pair(ours.take(entry.own, index, here), theirs.take(entry.agreed, index, here), entry, here)
            check_quantity(pair, here)
            pairs.append(pair)
        elif entry.own is not None:
            ours.fix(ours.take(entry.own, index, here), entry, here)
        elif entry.agreed is not None:
            theirs.fix(term := theirs.take(entry.agreed, index, here), entry, here)
            check_fixed_quantity(term, theirs.fixed[term.name], here.at("fixed"))
        else:
            raise here.error("missing-key", "this entry names no term", "Add `own`, `agreed` or both.")
    for side in (ours, theirs):
        side.check_complete(place.at("terms"))
    fixed = MappingProxyType(ours.fixed), MappingProxyType(theirs.fixed)
    mapping = OntologyMapping(spec.name, spec.version, own, agreed, tuple(partners), tuple(pairs), *fixed)
    check_value(mapping.on(date.min), place.at("terms"))  # No date is part of a value, so any day will do.
    return mapping
