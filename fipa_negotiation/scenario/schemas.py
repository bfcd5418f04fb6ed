"""JSON Schemas for the files that people write, for editors to check and complete them."""

from fipa_negotiation.commitment.rules_spec import RuleBookSpec
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.writer import pretty
from fipa_negotiation.ontology.mapping_spec import MappingSpec
from fipa_negotiation.ontology.spec import OntologySpec
from fipa_negotiation.preferences.price_list_file import PriceListSpec
from fipa_negotiation.scenario.agent_spec import AgentSpec
from fipa_negotiation.scenario.approver_config import ApproverFileSpec
from fipa_negotiation.scenario.capability_file import CheckFileSpec
from fipa_negotiation.scenario.limits_file import LimitsFileSpec
from fipa_negotiation.scenario.spec import ScenarioSpec

MODELS: dict[str, type[FileModel]] = {
    "scenario": ScenarioSpec,
    "ontology": OntologySpec,
    "agent": AgentSpec,
    "approver": ApproverFileSpec,
    "limits": LimitsFileSpec,
    "mapping": MappingSpec,
    "rules": RuleBookSpec,
    "capability-check": CheckFileSpec,
    "prices": PriceListSpec,
}


def schema_files(**more: type[FileModel]) -> dict[str, str]:
    """`more` are the models of the packages above this one."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    models = MODELS | more
    return {f"schemas/{name}.json": pretty(dialect | model.model_json_schema()) for name, model in models.items()}
