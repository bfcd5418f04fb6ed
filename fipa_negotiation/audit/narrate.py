"""Says in one line what an entry means."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fipa_negotiation.audit.screening import Namer, narrate_findings
from fipa_negotiation.directory.bodies import narrate_body
from fipa_negotiation.directory.search import PROTOCOL as DIRECTORY
from fipa_negotiation.ontology.values import word
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.wire import Json, printable

_UNSHOWN = ("evidence", "digest", "number", "present", "ontology_hash", "token", "override")


def show_terms(terms: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {word(value)}" for name, value in terms.items())


def show_unsigned(parties: Iterable[str]) -> str:
    return f"NOT SIGNED by {', '.join(parties)}"


def read_payload(jws: str) -> Json:
    """For display only: nothing is verified."""
    return Jws.split(jws, Typ.MESSAGE, Typ.HELLO).unverified()


def narrate_content(payload: Json, name: Namer, previous: Json | None = None) -> str:
    """With the sender's `previous` terms, an offer shows only what has moved since."""
    content, parts = payload["content"], []
    match payload["performative"], content.get("phase") or content.get("step"):
        case "hello", _:
            parts.append(f"authority token {payload['token'][:12]}")
        case (("request" | "response"), _):
            parts += [f"{payload['protocol']} {content.get('action') or content['outcome']}"]
            parts += [payload["protocol"] == DIRECTORY and narrate_body(content.get("body", {}))]
            parts += [content.get("code"), content.get("cause")]
        case "cfp", _:
            parts += _call(content, name)
        case "inform", "relay":
            relayed = read_payload(content["move"])
            parts.append(f"{name(content['sender'])} said {relayed['performative']}: {narrate_content(relayed, name)}")
        case "propose", _ if "bundles" in content:
            parts += map(_bundle, content["bundles"])
        case (("propose" | "counter"), _):
            moved = {term: v for term, v in content["terms"].items() if (previous or {}).get(term) != v}
            parts.append(show_terms(moved) or "the same terms")
        case "accept", _:
            parts.append(show_terms(content["terms"]))
        case "commit", "vote":
            parts.append("vote yes" if content["yes"] else "vote no")
        case "commit", "decision":
            parts.append("decision: commit" if content["commit"] else "decision: abort")
        case "defer", _:
            parts.append(f"{', '.join(content['about']) or 'review'} until {content['until']}")
        case "inform", "standing":
            parts.append(f"outbid at {show_terms(content['price'])}")
        case "inform", "list":
            parts.append(f"list of {len(content['commitments'])} sealed bids")
        case "inform", ("seal" | "seal-receipt") as step:
            parts.append(f"{'sealed bid' if step == 'seal' else 'receipt for'} {content['commitment'][:12]}")
        case _, step:
            parts += [step, content.get("reason"), content.get("code"), content.get("cause"), content.get("detail")]
    parts.append(_wants(content.get("reasons") or ()))
    parts.append(content.get("remark") and f"says {content['remark']!r}")
    parts += _award(content.get("award") or {}, name)
    return printable("; ".join(str(part) for part in parts if part))


def _call(content: Json, name: Namer) -> list[str]:
    parts = [show_terms(content["agenda"]["request"])]
    if reserve := (content.get("auction") or content.get("english") or {}).get("reserve"):
        parts.append(f"reserve {show_terms(reserve)}")
    if scoring := content.get("auction", {}).get("scoring"):
        parts.append(f"scored on {', '.join(scoring['terms'])}; reserve score {scoring['reserve_score']}")
    if lot := content.get("auction", {}).get("lot"):
        parts.append(f"payment {lot['payment']}")
    if this_round := content.get("round"):
        parts = _with_round(parts, this_round)
    if english := content.get("english"):
        parts.append(f"step {english['min_step']}")
    if meeting := content.get("meeting"):
        parts.append(f"meeting of {', '.join(map(name, meeting['parties']))}")
        parts.append(meeting.get("mediator") and f"mediated by {name(meeting['mediator'])}")
    return parts


def _award(award: Json, name: Namer) -> Iterator[str]:
    if award.get("winner"):
        yield f"award to {name(award['winner'])} at {show_terms(award['price'])}"
    if allotment := award.get("allotment"):
        gap = allotment.get("gap", "unknown")
        yield "award proved optimal" if allotment["optimal"] else f"award NOT proved optimal, gap {gap}"


def _bundle(bundle: Json) -> str:
    return show_terms(bundle["terms"]) + "".join(f", group {group}" for group in bundle["groups"])


def _with_round(parts: list[str], said: Json) -> list[str]:
    rank, target = f"ranked {said['rank']}" if said.get("rank") else "", show_terms(said.get("target") or {})
    wants = _wants(said.get("reasons") or ())
    return [f"round {said['number']} of {said['of']}", *parts, rank, target and f"target {target}", wants]


def _wants(reasons: Iterable[Json]) -> str:
    listed = ", ".join(f"{reason['term']} {reason['direction']}" for reason in reasons)
    return listed and f"wants {listed}"


def narrate_entry(kind: str, jws: str | None, data: Json, private: Json, name: Namer) -> str:
    if jws and kind != "refused":
        payload = read_payload(jws)
        route = f"{name(payload['sender'])} -> {name(payload['receiver'])}"
        return f"{route} {payload['performative']}: {narrate_content(payload, name)}"
    if kind in ("plain-in", "plain-out"):
        said = data["message"]
        route = f"{name(said['sender'])} -> {name(said['receiver'])}"
        return printable(f"{route} {said['performative']} (unauthenticated): {said['body']}")
    if kind == "plain-deal":
        return printable(f"{show_unsigned(map(name, data['unsigned_by']))}: {show_terms(data['deal']['terms'])}")
    if kind == "start":
        return printable(f"{data['name']}, speaking {', '.join(ontology['name'] for ontology in data['ontologies'])}")
    if kind == "certificate":
        return printable(show_terms(data["deal"]["terms"]))
    if "verdicts" in data:
        return narrate_findings(data, private, name)
    if kind == "checkpoint":
        return "signed"
    shown = {key: value for key, value in data.items() if key not in _UNSHOWN}
    if kind != "opened":
        shown |= {
            key: value
            for key, value in private.items()
            if key not in ("votes", "salts", "decision", "offers", "mappings", "completion")
        }
    return printable("; ".join(f"{key}: {value}" for key, value in shown.items() if value not in ("", [], {}, None)))
