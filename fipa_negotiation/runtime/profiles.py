"""Chooses the profile for a conversation, and sets the conversation up from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.acl.plain import NO_ONTOLOGY, PlainMessage
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.written import Written, map_text
from fipa_negotiation.errors import CheckError, InputError, brief, suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.spec import read_terms
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Terms, read_decimal
from fipa_negotiation.protocols.catalog import MEETINGS, METHODS, method_of
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.plain.conversation import make_conversation
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.runtime import request as requests
from fipa_negotiation.runtime.case import Case, bounds_of, translation_at
from fipa_negotiation.runtime.config import AgentConfig, Plugin, Profile
from fipa_negotiation.runtime.openings.catalog import read_opening
from fipa_negotiation.runtime.openings.wish import Wish
from fipa_negotiation.runtime.proofs.alternates import read_alternates, screen
from fipa_negotiation.wire import Json, canonical_digest


class Agent(Protocol):
    """As much of an `AgentConfig` as a setup takes. The lab has no more."""

    @property
    def jid(self) -> str: ...

    @property
    def mandate(self) -> Mandate: ...

    @property
    def compliance(self) -> Sequence[Plugin]: ...


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """What a program or a person asks an agent to negotiate. Nothing in it has been checked."""

    counterparties: str | Sequence[str] = ()
    service: object = None
    """In their place: a name, or a mapping with `name` and `properties`."""
    protocol: str = "alternating-offers"
    request: Mapping[str, object] | None = None
    reserve: object = None
    settings: Mapping[str, object] | None = None
    alternates: Sequence[str] = ()
    mediator: str | None = None
    context: str | None = None
    ontology: str | None = None
    role: str | None = None
    reference: str | None = None
    """The caller's own name for it, such as an order number."""

    def digest(self) -> str:
        """The same however its numbers and JIDs are spelt."""
        jids = [self.counterparties] if isinstance(self.counterparties, str) else self.counterparties
        spelt = {"counterparties": [jid.lower() for jid in jids], "mediator": str(self.mediator).lower()}
        spelt["alternates"] = [str(jid).lower() for jid in self.alternates]
        given = {"request": self.request or {}, "reserve": self.reserve, "settings": self.settings or {}}
        given["service"] = {"name": self.service} if isinstance(self.service, str) else self.service
        return canonical_digest(vars(self) | spelt | {key: _plain(value) for key, value in given.items()})


def handed_over(order: Json) -> Instruction:
    """A command read the settings from YAML, and the store keeps no mark of that."""
    given = order["instruction"]
    return Instruction(**given | {"settings": map_text(given.get("settings"), Written)})


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {ascii(str(key)): _plain(inner) for key, inner in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    try:
        return f"{read_decimal(value):f}"
    except InputError:
        return str(value).lower() if isinstance(value, bool) else ascii(str(value))[1:-1]


def open_case(config: AgentConfig, instruction: Instruction, conversation: str, now: float) -> Case:
    """Raises `InputError`, naming the field, for anything that is wrong with the instruction."""
    place = Place()
    protocol = requests.read_protocol(instruction.protocol, place.at("protocol"))
    peers = requests.read_counterparties(instruction.counterparties, config.jid, protocol, place.at("counterparties"))
    alternates = read_alternates(instruction.alternates, (config.jid, *peers), place.at("alternates"))
    peers += alternates
    mediator = requests.read_mediator(instruction.mediator, (config.jid, *peers), protocol, place.at("mediator"))
    plain = requests.read_plain((*peers, mediator), config.plain, protocol, place.at("protocol"))
    profile = _for_instruction(config, instruction, peers)
    requests.check_plain_role(plain, profile.role, place.at("role"))
    translation, context = translation_at(profile.mapping, now), instruction.context or profile.context
    with place.at("context").blame():
        preferences = profile.preferences.in_context(context)
    raw = instruction.request or {}
    if translation and isinstance(raw, Mapping):
        raw = {**translation.own_fixed, **raw}
    wish = Wish(
        protocol=protocol,
        role=profile.role,
        limits=Limits(profile.ontology, None, {}),
        preferences=preferences,
        request=raw,
        reserve=instruction.reserve,
        settings=instruction.settings,
        place=place.at,
        translation=translation,
    )
    opening, limits = read_opening(wish), config.mandate.limits(profile.agreed)
    requests.read_request(opening.request, protocol, limits, place.at("request"))
    for name in limits.stranded(opening.request):
        cause = f"{name} has no default, and this agent's token does not let it choose one"
        raise place.at("request").error("beyond-authority", cause, f"Add {name} to the request.")
    setup = make_setup(config, profile, translation, conversation, protocol, METHODS[protocol][0], now, initiator=True)
    setup = replace(setup, counterparties=(*peers, mediator) if mediator else peers, mediator=mediator, plain=plain)
    setup = screen(replace(setup, context=context, **vars(opening)), profile, alternates, place.at("alternates"))
    return _case(config, profile, translation, setup, now)


def answer_case(config: AgentConfig, opening: Envelope, now: float) -> Case:
    agenda = opening.content.get("agenda")
    agenda = agenda if isinstance(agenda, dict) else {}
    spoken = _covered(config) or config.profiles
    candidates = [p for p in spoken if p.agreed.reference == opening.ontology]
    candidates = [p for p in candidates if agenda.get("ontology", p.agreed.digest) == p.agreed.digest]
    if not candidates:
        known = " or ".join(dict.fromkeys(f"{p.agreed.reference} with hash {p.agreed.digest}" for p in spoken))
        fix = "Give both agents the same ontology file, or one of them a mapping."
        raise CheckError("unknown-ontology", f"the ontology is not {known}", fix)
    try:
        request = candidates[0].agreed.decode(agenda.get("request", {}))
    except InputError as error:
        raise CheckError("malformed", f"'agenda.request': {error.cause}", error.fix) from None
    protocol, meeting = opening.protocol or "", opening.content.get("meeting")
    mediator = meeting.get("mediator") if isinstance(meeting, dict) and protocol in MEETINGS else None
    mediator = mediator if isinstance(mediator, str) else None
    method = "mediate" if mediator == config.jid else METHODS[protocol][1]
    for profile in sorted(candidates, key=lambda p: (p.role == agenda.get("role"), method not in p.strategies)):
        if fits_request(profile, request, translation := translation_at(profile.mapping, now)):
            setup = make_setup(config, profile, translation, opening.conversation or "", protocol, method, now)
            return _case(config, profile, translation, replace(setup, mediator=mediator), now)
    raise CheckError("not-offered", f"{config.jid} does not deal in what is requested")


def answer_plain_case(config: AgentConfig, call: PlainMessage, conversation: str, now: float) -> Case:
    """A plain call has no hash of its ontology, and may not even name it."""
    spoken = _covered(config) or config.profiles
    fix = f"Set `ontology` to one of: {', '.join(dict.fromkeys(p.agreed.reference for p in spoken))}."
    if not (candidates := [p for p in spoken if call.ontology in (*NO_ONTOLOGY, *_names(p.agreed))]):
        raise CheckError("unknown-ontology", f"{brief(call.ontology)} is not an ontology of {config.jid}", fix)
    readable, errors = [], []
    for profile in [p for p in candidates if p.role != "buyer"] or candidates:
        try:
            readable.append((profile, call.terms(profile.agreed)))
        except CheckError as error:
            errors.append(error)
    if not readable:
        raise errors[0]
    if len({profile.agreed.digest for profile, _ in readable}) > 1:
        raise CheckError("unknown-ontology", "the request fits several ontologies", fix)
    for profile, request in sorted(readable, key=lambda pair: "bid" not in pair[0].strategies):
        if fits_request(profile, request, translation := translation_at(profile.mapping, now)):
            setup = make_setup(config, profile, translation, conversation, "contract-net", "bid", now)
            rules = replace(setup.rules, max_wait=min(setup.rules.max_wait, config.max_plain_wait))
            return _case(config, profile, translation, replace(setup, plain=(call.sender,), rules=rules), now)
    raise CheckError("not-offered", f"{config.jid} does not deal in what is requested")


def profile_for(config: AgentConfig, conversation: Conversation, translation: Translation | None) -> Profile | None:
    """For a conversation that was opened before a restart."""
    own, setup = translation.own if translation else conversation.ontology, conversation.setup
    method = method_of(setup)
    fitting = (
        profile
        for profile in config.profiles
        if (profile.ontology.digest, profile.role) == (own.digest, setup.role)
        and (method is None or method in profile.strategies)
        and fits_request(profile, conversation.party.agenda.request, translation)
    )
    return next(fitting, None)


def fits_request(profile: Profile, request: Terms, translation: Translation | None) -> bool:
    if translation:
        if any(name in request and request[name] not in allowed for name, allowed in translation.allowed.items()):
            return False
        request = translation.inward(request)
    return all(name in request and request[name] in allowed for name, allowed in profile.when.items())


def _covered(config: AgentConfig) -> list[Profile]:
    return [p for p in config.profiles if p.agreed.name in config.mandate.chain.links[-1].ontologies]


def _names(ontology: Ontology) -> tuple[str, str]:
    return ontology.name, ontology.reference


def _for_instruction(config: AgentConfig, instruction: Instruction, peers: Sequence[str]) -> Profile:
    place, named, raw = Place(), instruction.ontology, instruction.request
    if not (candidates := _covered(config) or list(config.profiles)):
        raise place.error("bad-value", "this agent is only a directory or a referee", "Name one that has an ontology.")
    if named is not None:
        known = [name for p in candidates for name in (p.ontology.name, p.agreed.name)]
        if not (candidates := [p for p in candidates if named in (*_names(p.ontology), *_names(p.agreed))]):
            cause = f"{brief(named)} is not an ontology of this agent"
            raise place.at("ontology").error("unknown-ontology", cause, suggest(str(named), known))
    if instruction.role is not None and not (candidates := [p for p in candidates if p.role == instruction.role]):
        cause = f"this agent has no profile as a {brief(instruction.role)}"
        raise place.at("role").error("bad-value", cause, "Use buyer or seller, as in its configuration.")
    asked = raw if isinstance(raw, Mapping) else {}
    candidates = [p for p in candidates if asked.keys() <= p.ontology.terms.keys()] or candidates[:1]
    candidates = [p for p in candidates if p.role != "seller"] or candidates
    if len(names := list(dict.fromkeys(p.ontology.reference for p in candidates))) > 1:
        raise place.at("ontology").error("missing-key", "the request fits several ontologies", suggest("", names))
    request = read_terms(candidates[0].ontology, asked, place.at("request"))
    if not (fitting := [p for p in candidates if fits_request(p, request, None)]):
        cause = f"no profile of this agent is for this {', '.join(candidates[0].when)}"
        raise place.at("request").error("not-offered", cause, "Request what one of its `when` keys lists.")
    return _for_partners([p for p in fitting if (p.when, p.role) == (fitting[0].when, fitting[0].role)], peers)


def _for_partners(variants: list[Profile], peers: Iterable[str]) -> Profile:
    """Of one profile with each of its mappings, the one that these counterparties speak."""
    fallback = next((p for p in variants if p.mapping is None), variants[0])
    chosen = [next((p for p in variants if p.mapping and p.mapping.serves(peer)), fallback) for peer in peers]
    if any(profile is not chosen[0] for profile in chosen):
        cause = f"they speak different ontologies: {', '.join(dict.fromkeys(p.agreed.name for p in chosen))}"
        raise Place().at("counterparties").error("bad-value", cause, "Name the one to use as `ontology`.")
    return chosen[0]


def make_setup(
    config: Agent,
    profile: Profile,
    translation: Translation | None,
    conversation: str,
    protocol: str,
    method: str | None,
    now: float,
    initiator: bool = False,
) -> Setup:
    mandate = config.mandate
    if method and method not in profile.strategies:
        task = "to mediate" if method == "mediate" else f"for {protocol}"
        fix = "Give it `preferences`, or a strategy with a `decide` method."
        raise CheckError("unsupported-protocol", f"{config.jid} has no strategy {task}", fix * initiator)
    return Setup(
        conversation=conversation,
        protocol=protocol,
        me=config.jid,
        role=profile.role,
        rules=profile.rules,
        scope=mandate.chain.links[-1].terms,
        bounds=bounds_of(mandate, translation),
        strategy=profile.strategies[method].name if method else "",
        context=profile.context,
        vetted=bool(config.compliance or (initiator and mandate.budgets)),
        mapping=profile.mapping.digest if profile.mapping else None,
        opened=now if profile.mapping else None,
    )


def _case(config: AgentConfig, profile: Profile, translation: Translation | None, setup: Setup, now: float) -> Case:
    chain = config.mandate.chain
    config.trust.check_in_force(chain, now)
    chain.check_covers(profile.agreed, setup.conversation)
    return Case(make_conversation(setup, profile.agreed, chain), config.mandate, profile, translation)
