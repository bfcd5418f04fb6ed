"""What the dashboard's API takes. No field is ever read as a path or as the name of code."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fipa_negotiation.documents.model import FileModel, problem
from fipa_negotiation.runtime.rulings import Verdict
from fipa_negotiation.runtime.seats import SeatMove
from fipa_negotiation.scenario.pacing import WATCHABLE
from fipa_negotiation.scenario.seating import MAX_PACE
from fipa_negotiation.scenario.workspace import bundled_names
from fipa_negotiation.views.models.base import Status
from fipa_negotiation.web.requests import StrictQuery, Value, Word


def _named(reviewer: str) -> str:
    if not reviewer.strip():
        raise problem("bad-value", "the journal records who ruled", "Give your name.")
    return reviewer.strip()


class NewRun(FileModel):
    scenario: Annotated[Word, Field(json_schema_extra={"enum": [*bundled_names("scenarios")]})]
    bus: Literal["memory", "embedded"] = "memory"
    """`embedded` is a private XMPP server, which takes some seconds to start."""
    seed: Annotated[int, Field(strict=True, gt=-(2**53), lt=2**53)] | None = None
    """Replaces the scenario's."""
    pace: Annotated[float, Field(ge=0, le=MAX_PACE)] = WATCHABLE
    """A pause, in seconds, before each strategy's move."""
    human: list[Word] = Field(default_factory=list, max_length=100)
    """The parties that a person plays."""


class NewRuling(FileModel):
    verdict: Verdict
    reviewer: Annotated[Word, AfterValidator(_named)]
    """Who rules, for the journal."""
    note: Annotated[str, Field(max_length=1000)] = ""
    """Why. It stays in the party's own journal, on one line."""
    terms: dict[str, Value] = Field(default_factory=dict)
    """For `amend`: some of the item's `terms`, with their new values."""
    replace: Annotated[bool, Field(strict=True)] = False
    """Take back a ruling that still waits for the agent."""


class Move(FileModel, SeatMove):
    """A `SeatMove` whose faults are told as those of any other body."""


class SideQuery(StrictQuery):
    party: str | None = Field(None, max_length=200, description="Show this party's side alone.")


class SearchQuery(StrictQuery):
    search: str = Field("", max_length=200, description="Words that must all be found.")
    status: Status | None = None


class ListQuery(SearchQuery):
    after: str | None = Field(None, max_length=500, description="The `next` of the page before.")
    limit: int = Field(50, ge=1, le=500)


class ItemsQuery(StrictQuery):
    status: Literal["pending", "all"] = "pending"
    party: str | None = Field(None, max_length=200, description="Where several people play a run, whose side to show.")
    after: str | None = Field(None, max_length=500, description="The `next` of the page before.")
    limit: int = Field(50, ge=1, le=500)
