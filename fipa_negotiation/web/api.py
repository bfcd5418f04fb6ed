"""The agent's HTTP API. Only the health check and the OpenAPI document are served without the bearer token."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from fastapi import Depends, FastAPI, Response
from fastapi.responses import PlainTextResponse

from fipa_negotiation.documents.place import Place
from fipa_negotiation.scenario.agent_spec import ApiSpec
from fipa_negotiation.scenario.config import read_api_token
from fipa_negotiation.web import responses, routes
from fipa_negotiation.web.bearer import requiring
from fipa_negotiation.web.metrics import CONTENT_TYPE, Metrics
from fipa_negotiation.web.office import Office
from fipa_negotiation.web.openapi import errors
from fipa_negotiation.web.problems import handle_errors, new_app, reply
from fipa_negotiation.web.requests import MAX_BODY_BYTES
from fipa_negotiation.web.served import ServedAgent
from fipa_negotiation.web.server import check_listener, serving

_DELIVERY = "Signed as the Standard Webhooks specification says, and repeated until the answer is 2xx."


def prepare_api(agent: ServedAgent, spec: ApiSpec, place: Place) -> AbstractAsyncContextManager[str]:
    """Call it before the agent starts, and enter it after. It gives the base URL."""
    check_listener(spec, place)
    office = Office(agent)
    app = _make_app(agent, office, read_api_token(spec, place))

    @asynccontextmanager
    async def served() -> AsyncIterator[str]:
        async with serving(app, spec, place, max_body=MAX_BODY_BYTES) as url:
            try:
                yield url
            finally:
                office.close()

    return served()


def _make_app(agent: ServedAgent, office: Office, token: str) -> FastAPI:
    app = new_app("fipa-negotiation", "Have an agent negotiate for a company's own systems.")
    app.state.office, metrics = office, Metrics(agent, office)
    authenticate = requiring(token, "the value of the agent's `token_env`")
    handle_errors(app)
    app.include_router(routes.router, dependencies=[Depends(authenticate)])
    unhealthy = {"model": responses.Health, "description": "A check fails, or the agent is stopping."}

    @app.get("/health", response_model=responses.Health, responses={503: unhealthy})
    async def get_health() -> Response:
        """Whether the agent can negotiate now."""
        checks = agent.checks()
        ok = not agent.draining and set(checks.values()) == {"ok"}
        return reply({"ok": ok, "draining": agent.draining, "checks": checks}, 200 if ok else 503)

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=[Depends(authenticate)])
    async def get_metrics() -> Response:
        """In Prometheus's text format."""
        return Response(await metrics.render(), media_type=CONTENT_TYPE)

    _describe(app)
    return app


def _describe(app: FastAPI) -> None:
    wrong = errors(_4XX="The event is sent again.")

    @app.webhooks.post("negotiation", description=_DELIVERY, operation_id="negotiation_event", responses=wrong)
    def negotiation_event(event: responses.NegotiationEvent) -> None: ...

    @app.webhooks.post("review", description=_DELIVERY, operation_id="review_event", responses=wrong)
    def review_event(event: responses.ReviewEvent) -> None: ...

    @app.get("/openapi.json", include_in_schema=False)
    async def get_openapi() -> Response:
        document = app.openapi()
        for name, schema in document["components"]["schemas"].items():
            if "examples" in schema:  # FastAPI drops their nulls, and they would no longer fit their schemas.
                schema |= getattr(responses, name).model_config["json_schema_extra"]
        return reply(document)
