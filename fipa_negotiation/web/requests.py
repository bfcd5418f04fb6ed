"""What the HTTP API takes. A number in a body is read exactly, never as a float."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, Literal, NoReturn, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.documents.model import FileModel, problem
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.protocols.catalog import PROTOCOLS
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.runtime.services import Wanted
from fipa_negotiation.web.responses import ReviewStatus, Status
from fipa_negotiation.wire import Json

M = TypeVar("M", bound=FileModel)
MAX_BODY_BYTES, MAX_WAIT = 65_536, 300
_MAX_NESTING = 8
_SERVICE: Json = {  # Spelt out, since a route's own body schema can refer to no other.
    "type": ["string", "object", "null"],
    "properties": {"name": {"type": "string"}, "properties": {"type": "object"}},
    "required": ["name"],
    "additionalProperties": False,
}


def _value(value: object) -> object:
    if not isinstance(value, str | int | Decimal | list):
        raise problem("bad-value", "this is not a term's value", "Write text, a number, true, false or a list.")
    return value


def _shallow(value: object, levels: int = _MAX_NESTING) -> object:
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if not levels:
            raise problem("bad-value", f"it nests over {_MAX_NESTING} levels", "Flatten it.")
        _shallow(inner, levels - 1)
    return value


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise problem("bad-value", f"{brief(text)} has a character that cannot be printed", "Use one line of text.")
    return text


Value = Annotated[Any, AfterValidator(_value), WithJsonSchema({"type": ["string", "number", "boolean", "array"]})]
Word = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_one_line)]
Jids = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(min_length=1, max_length=1000)]
OneOrMore = Annotated[
    Jids, BeforeValidator(lambda one: [one] if isinstance(one, str) else one, json_schema_input_type=Jids | str)
]
Wait = Annotated[float, Field(ge=0, le=MAX_WAIT, description="Seconds to hold the answer back for.")]


class NewNegotiation(FileModel):
    counterparties: OneOrMore | None = None
    """Their JIDs. Give these or `service`."""
    service: Annotated[Wanted | None, WithJsonSchema(_SERVICE)] = None
    """All whom the agent's directory lists with this service are called."""
    protocol: Annotated[Word, WithJsonSchema({"type": "string", "enum": list(PROTOCOLS)})] = "alternating-offers"
    request: dict[str, Value] | None = None
    """The terms that are fixed."""
    reserve: Value | None = None
    """The worst price that a call takes: the highest if the agent buys, the lowest if it sells."""
    settings: Annotated[dict[str, Any], AfterValidator(_shallow)] | None = None
    """The protocol's own, as in a scenario."""
    alternates: list[Annotated[str, Field(max_length=1000)]] = Field(default_factory=list, max_length=1000)
    """Their JIDs, in order. They stand in for bidders that the capability check refuses."""
    mediator: Annotated[str, Field(max_length=1000)] | None = None
    """The JID of a meeting's mediator."""
    context: Word | None = None
    """Which of the agent's other weights to use."""
    reference: Word | None = None
    """Your own name for it, such as an order number. No counterparty sees it."""
    ontology: Word | None = None
    """Which of the agent's ontologies to use, if the request fits several."""
    role: Role | None = None
    """If the agent both buys and sells."""

    def instruction(self) -> Instruction:
        if self.counterparties is None and self.service is None:
            raise InputError("missing-key", "this is required", "Add it, or 'service'.", field="counterparties")
        fields: Json = dict(self) | {"request": self.request or {}, "counterparties": self.counterparties or ()}
        fields["service"] = self.service and self.service.model_dump(exclude_defaults=True)
        return Instruction(**fields)


class NewReport(FileModel):
    status: Literal["done", "failed"]
    detail: Annotated[str, Field(max_length=1000)] = ""
    """For the buyer, such as a tracking number."""


class StrictQuery(BaseModel):
    """A misspelt filter is refused, since it would otherwise give a wrong answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class PostQuery(StrictQuery):
    wait: Wait = 0


class GetQuery(PostQuery):
    until: Literal["not-open", "ended"] = Field("not-open", description="`ended` waits through a review or a doubt.")


class PageQuery(StrictQuery):
    after: str = Field("0", pattern=r"^[0-9]{1,18}$", description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=500)
    order: Literal["oldest", "newest"] = Field("oldest", description="Which comes first.")


class NegotiationsQuery(PageQuery):
    status: Literal["all", "pending", "ended", "awaiting-work", Status] = "all"


class ReviewsQuery(PageQuery):
    status: Literal["all", "closed", ReviewStatus] = "all"


def read_body(model: type[M], body: bytes, fraction: Callable[[str], object] = Decimal) -> M:
    try:
        data = json.loads(body.decode(), parse_float=fraction, parse_constant=_refuse, object_pairs_hook=_unique)
        json.dumps(data, default=str, ensure_ascii=False).encode()  # JSON can spell half a character.
    except (ValueError, ArithmeticError, RecursionError) as error:
        cause = f"the body is not valid JSON ({str(error)[:100] if isinstance(error, ValueError) else 'out of range'})"
        raise InputError("malformed", cause, "Send one JSON object, in UTF-8.") from None
    if not isinstance(data, dict):
        raise InputError("malformed", "the body is not a JSON object", "Send one JSON object, in UTF-8.")
    return model.parse(data, Place())


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key appears twice")
    return found
