"""Describes a route's errors and body, for the OpenAPI documents of the agent and the dashboard."""

from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.web.responses import Error
from fipa_negotiation.wire import Json


def errors(**descriptions: str) -> dict[int | str, Json]:
    """Each keyword is a status after an underscore."""
    return {status[1:]: {"model": Error, "description": text} for status, text in descriptions.items()}


def json_body(model: type[FileModel], example: Json) -> Json:
    """The routes read their own bodies, since FastAPI would read a price as a float."""
    content = {"application/json": {"schema": model.model_json_schema(), "example": example}}
    return {"requestBody": {"required": True, "content": content}}
