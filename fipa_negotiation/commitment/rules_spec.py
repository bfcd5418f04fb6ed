"""The file of compliance rules, as a model. It imports without the `cel` extra, for the JSON Schema's sake."""

from typing import Annotated, Any, Literal

from pydantic import Field

from fipa_negotiation.documents.model import FileModel, WholeFile, keyword
from fipa_negotiation.wire import Text


class RuleSpec(FileModel):
    name: Annotated[Text, Field(min_length=1, max_length=100)]
    when: Annotated[str, Field(max_length=10_000)]
    """A CEL expression. The rule applies to a deal for which it is true."""
    result: Annotated[Literal["hold", "block"], keyword("hold", "block")]
    reason: Annotated[str, Field(min_length=1, max_length=1000)]
    """For the reviewer and the journal. The counterparty never sees it."""
    ontology: str | None = None
    """Judge only the deals in this ontology: `procurement`, or `procurement/1`."""


class RuleBookSpec(WholeFile):
    description: str | None = None
    lists: dict[str, list[str]] = Field(default_factory=dict)
    """Lists of text, such as domains or part numbers. Each is a variable."""
    constants: dict[str, Any] = Field(default_factory=dict)
    """Numbers, dates, booleans and text, or lists and mappings of them. Each is a variable."""
    rules: list[RuleSpec]
