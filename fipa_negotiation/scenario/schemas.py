"""JSON Schemas for the files that people write, for editors to check and complete them."""

from fipa_negotiation.authority.spec import GrantSpec
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.writer import pretty
from fipa_negotiation.ontology.spec import OntologySpec
from fipa_negotiation.scenario.spec import AgentSpec, ScenarioSpec

MODELS: dict[str, type[FileModel]] = {
    "scenario": ScenarioSpec,
    "ontology": OntologySpec,
    "agent": AgentSpec,
    "limits": GrantSpec,
}


def schema_files() -> dict[str, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"schemas/{name}.json": pretty(dialect | model.model_json_schema()) for name, model in MODELS.items()}
