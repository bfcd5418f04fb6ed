"""The advisor as an MCP server. A tool takes and gives what its route does."""

import json
import signal
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, TypeAdapter

from fipa_negotiation.advisor import worker
from fipa_negotiation.advisor.bodies import plain
from fipa_negotiation.advisor.certificates import Issuer, issuer_of
from fipa_negotiation.advisor.guide import ADVICE
from fipa_negotiation.advisor.operations import OPERATIONS
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, NegotiationError, brief, suggest
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.scenario.workspace import BUNDLED, bundled_names
from fipa_negotiation.wire import Json

if TYPE_CHECKING:  # The desk would ask for the extra `advisor`, which is only a part of `mcp`.
    from fipa_negotiation.advisor.desk import Desk

with needs_extra("mcp", "the MCP server"):
    import mcp_types as types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

_RUN = "Run a bundled scenario, in which real agents negotiate and sign a deal in memory. No record is kept."


class RunRequest(FileModel):
    scenario: Annotated[str, Field(json_schema_extra={"enum": [*bundled_names("scenarios")]})]
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**53)] | None = None


class NoRequest(FileModel):
    pass


def make_server(desk: "Desk") -> Server[Any]:
    tools = [
        *(_tool(one.name, one.purpose, one.request, one.answer, one.example) for one in OPERATIONS.values()),
        _tool("pubkey", "The key that signs this advisor's certificates.", NoRequest, Issuer, {}),
        _tool("run_scenario", _RUN, RunRequest, dict[str, Any], {"scenario": "bearings"}),
    ]
    if desk.interpreter:
        hints = types.ToolAnnotations(
            read_only_hint=desk.interpreter.logbook is None, destructive_hint=False, open_world_hint=True
        )
        tools = [tool.model_copy(update={"annotations": hints}) if tool.name == "plan" else tool for tool in tools]

    async def answer(name: str, arguments: Json) -> Json:
        if name == "pubkey":
            return {**issuer_of(desk.public_key)}
        if name == "run_scenario":
            request = RunRequest.parse(plain(arguments), Place())
            return await desk.apart(_run, _bundled(request.scenario), request.seed)
        if name not in OPERATIONS:
            raise InputError("no-tool", f"there is no tool {brief(name)}", suggest(name, (tool.name for tool in tools)))
        return await desk.answer(OPERATIONS[name], json.dumps(arguments).encode())

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await answer(call.name, call.arguments or {})
        except NegotiationError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=json.dumps(result))], structured_content=result)

    name = "fipa-negotiation"
    return Server(name, version=version(name), instructions=ADVICE, on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_stdio(desk: "Desk") -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # No write can be torn, and the SDK's stdin cannot be cancelled.
    server = make_server(desk)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _tool(name: str, purpose: str, request: type[FileModel], answer: Any, example: Json) -> types.Tool:
    return types.Tool(
        name=name,
        description=f"{purpose} For example: {json.dumps(example)}",
        input_schema=request.model_json_schema(),
        output_schema=TypeAdapter(answer).json_schema(mode="serialization"),
        annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
    )


def _bundled(name: str) -> Path:
    """Never a path or the user's own workspace, since a scenario may name code."""
    if name not in (names := bundled_names("scenarios")):
        raise InputError("bad-value", f"{brief(name)} is not bundled", suggest(name, names), field="scenario")
    return BUNDLED / "scenarios" / f"{name}.yaml"


def _run(path: Path, seed: int | None) -> Json:
    worker.load(["scenario.run"])
    from fipa_negotiation.scenario.load import load_scenario
    from fipa_negotiation.scenario.run import run_scenario

    if load_scenario(path).models:  # A caller must not spend the operator's key.
        fix = f"Run it yourself: fipa-negotiation run {path.stem}"
        raise InputError("bad-value", f"{path.stem} calls a language model", fix, field="scenario")
    with TemporaryDirectory() as folder:
        result = run_scenario(path, bus="memory", seed=seed, out=Path(folder) / "run").to_json()
    for deal in result["deals"]:
        del deal["certificate"]
    del result["run_dir"]
    return result
