"""The HTTP routes, webhooks, MCP tools and metrics. Each application is built around stand-ins, and never served."""

import asyncio
import json
from inspect import iscoroutinefunction
from unittest.mock import MagicMock

from mcp import Client
from prometheus_client.metrics import MetricWrapperBase

from fipa_negotiation.advisor.operations import OPERATIONS
from fipa_negotiation.advisor.tools import make_server
from fipa_negotiation.payments import receipt
from fipa_negotiation.payments.ledger.facilitator import facilitator_app
from fipa_negotiation.web import advisor_api, api
from fipa_negotiation.web.approver_api import ApproverApi
from fipa_negotiation.web.dashboard.app import make_routes
from fipa_negotiation.web.metrics import Metrics
from tests.surface import shapes
from tests.surface.facts import REQUIRED

_STAND_IN_TOKEN = "t" * 32


def agent_api():
    return _documented(api._make_app(MagicMock(), MagicMock(), _STAND_IN_TOKEN))


def advisor():
    return _documented(advisor_api.make_app(MagicMock(), {}))


def dashboard_api():
    board = MagicMock()
    board.showing.access.token = _STAND_IN_TOKEN
    return _documented(make_routes(board))


def other_routes():
    """Their bodies are signed objects, or x402's."""
    approver, ledger = _routes(ApproverApi(MagicMock()).app), _routes(facilitator_app(MagicMock()))
    names = [*(f"approver {route}" for route in approver), *(f"ledger {route}" for route in ledger)]
    return {name: [] for name in (*names, f"collector POST {receipt.PATH}")}


def mcp_tools():
    async def listed():
        async with Client(make_server(MagicMock(interpreter=None))) as client:
            return (await client.list_tools()).tools

    facts, routes = {}, advisor()
    for tool in sorted(asyncio.run(listed()), key=lambda tool: tool.name):
        route = f"POST {OPERATIONS[tool.name].path}" if tool.name in OPERATIONS else None
        facts[tool.name] = []
        sides = ("body", tool.input_schema, REQUIRED), ("answer", tool.output_schema, shapes.ALWAYS)
        for side, schema, needed in sides:
            if route and shapes.describe(f"{route} {side}", schema, needed=needed).items() <= routes.items():
                facts[f"{tool.name} {side}"] = [f"as {route}"]
            else:
                facts |= shapes.describe(f"{tool.name} {side}", schema, needed=needed)
    return facts


def metrics():
    agent, office = MagicMock(), MagicMock()
    agent._webhooks.backlog, office.page.return_value = {"webhook-0": 0}, []
    facts = {}
    for owner in Metrics(agent, office), ApproverApi(MagicMock()):
        for metric in vars(owner).values():
            if isinstance(metric, MetricWrapperBase) and metric._labelnames:
                metric.labels(*metric._labelnames)  # One with no series shows no labels.
        for family in owner._registry.collect():
            if family.name.startswith("fipa_negotiation_"):
                labels = sorted({label for sample in family.samples for label in sample.labels} - {"le"})
                name = family.name + "_total" * (family.type == "counter")
                facts[name] = [family.type, *(f"by {label}" for label in labels)]
    return dict(sorted(facts.items()))


def _routes(app):
    return sorted(f"{method} {route.path}" for route in app.routes for method in route.methods - {"HEAD"})


def _documented(app):
    (route,) = (route for route in app.routes if getattr(route, "path", "").endswith("/openapi.json"))
    answer = asyncio.run(route.endpoint()) if iscoroutinefunction(route.endpoint) else route.endpoint()
    document, facts, failures = json.loads(answer.body), {f"GET {route.path}": []}, {}
    for path, methods in sorted(document["paths"].items()):
        for method, operation in sorted(methods.items()):
            facts |= _operation(f"{method.upper()} {path}", operation, document)
            failures |= _content("failure", _answers(operation, "4"), document, shapes.ALWAYS)
    for name, methods in sorted(document.get("webhooks", {}).items()):
        facts |= _content(f"webhook {name}", [methods["post"]["requestBody"]], document, shapes.ALWAYS)
    return facts | failures


def _operation(name, operation, document):
    facts = {name: sorted(status for status in operation["responses"] if status.startswith("2"))}
    for one in sorted(operation.get("parameters", ()), key=lambda one: (one["in"], one["name"])):
        if one["in"] != "path":
            key = f"{name} {one['in']} {one['name']}"
            facts |= shapes.describe(key, one["schema"], document)
            facts[key] += [REQUIRED] * one.get("required", False)
    facts |= _content(f"{name} body", [operation.get("requestBody", {})], document, REQUIRED)
    return facts | _content(f"{name} answer", _answers(operation, "2"), document, shapes.ALWAYS)


def _answers(operation, hundreds):
    return [answer for status, answer in operation["responses"].items() if status.startswith(hundreds)]


def _content(name, messages, document, needed):
    facts = {}
    for message in messages:
        if schema := message.get("content", {}).get("application/json", {}).get("schema"):
            facts |= shapes.describe(name, schema, document | {"$defs": schema.get("$defs")}, needed)
    return facts
