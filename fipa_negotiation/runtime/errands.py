"""What a command asks of an agent that takes a word with a directory or a referee, whether or not it runs.

An errand may be repeated after a restart, so each bears repeating.
"""

from dataclasses import asdict
from typing import TYPE_CHECKING

from fipa_negotiation.errors import CheckError
from fipa_negotiation.runtime.profiles import handed_over
from fipa_negotiation.runtime.refereeing.client import certify_fairness
from fipa_negotiation.wire import Json

if TYPE_CHECKING:
    from fipa_negotiation.runtime.negotiator import Negotiator


async def run_errand(agent: "Negotiator", errand: Json) -> Json:
    match errand["errand"]:
        case "find":
            return {"found": await agent._find(handed_over(errand), errand["key"])}
        case "search":
            return (await agent.directory.search(**errand["query"])).to_json()
        case "register":
            return {"lease": await agent.directory.register(errand["services"])}
        case "modify":
            return {"lease": await agent.directory.modify(errand["services"])}
        case "deregister":
            return {"removed": await agent.directory.deregister()}
        case "fairness":
            found, certified = await certify_fairness(agent._hosted(), **errand["asked"])
            return {"fairness": asdict(found), "certificate": certified.describe()}
    raise CheckError("malformed", "the order is not known")
