"""`directory search|register|modify|deregister`. Each acts as the agent of a configuration, running or not."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fipa_negotiation.cli.options import Config, Properties, read_pairs
from fipa_negotiation.cli.output import JsonFlag, Output, command, group

app = group("Find other agents in an agent's directory, and change its own entry there.")


@app.command()
def search(
    config: Config,
    service: Annotated[str | None, typer.Argument(help="Its name. By default, any.")] = None,
    ontology: Annotated[str | None, typer.Option(help="A name, with or without its version.")] = None,
    protocol: Annotated[str | None, typer.Option(help="One that the service is offered under.")] = None,
    role: Annotated[str | None, typer.Option(help="Theirs: buyer or seller.")] = None,
    properties: Properties = None,
    max_results: Annotated[int, typer.Option(min=1, max=10_000, help="The most entries to fetch.")] = 1000,
    as_json: JsonFlag = False,
) -> None:
    """List the agents that offer a service. Each entry is verified against this agent's own trust roots."""
    with command(as_json) as output:
        from fipa_negotiation.cli.errands import send_errand

        query = {"service": service, "ontology": ontology, "protocol": protocol, "role": role}
        rest = {"properties": read_pairs(properties or [], "--property", "region=eu"), "max_results": max_results}
        found = send_errand(config, {"errand": "search", "query": query | rest})
        for entry in found["entries"]:
            output.say((entry["jid"], "bold"), f" for {entry['principal']}, until {entry['expires']} at the latest")
            for offered in entry["services"]:
                output.say(f"  {_show(offered)}")
        if not found["entries"]:
            output.say("Nobody was found.")
        for cause in found["rejected"]:
            output.say(("Not believed: ", "yellow"), cause)
        if found["truncated"]:
            output.say(("There are more. ", "yellow"), "Narrow the search, or raise --max-results.")
        output.result(found)


@app.command()
def register(config: Config, as_json: JsonFlag = False) -> None:
    """List the `services` in the configuration, in place of any before. Only a running agent renews the lease."""
    with command(as_json) as output:
        _publish("register", config, output)


@app.command()
def modify(config: Config, as_json: JsonFlag = False) -> None:
    """As register, but fail if the agent has no entry."""
    with command(as_json) as output:
        _publish("modify", config, output)


@app.command()
def deregister(config: Config, as_json: JsonFlag = False) -> None:
    """Take the agent's entry out. It is listed again when it next starts, if its configuration has `services`."""
    with command(as_json) as output:
        from fipa_negotiation.cli.errands import send_errand

        answer = send_errand(config, {"errand": "deregister"})
        output.say("Its entry has been taken out." if answer["removed"] else "It had no entry.")
        output.result(answer)


def _publish(action: str, path: Path, output: Output) -> None:
    from fipa_negotiation.cli.errands import send_errand
    from fipa_negotiation.scenario.config import AgentFile, load_config
    from fipa_negotiation.wire import dump

    if not (services := load_config(path, login=False).services):
        place = AgentFile.read(path).place.at("services")
        raise place.error("missing-key", "this agent offers none", "Add `directory` and `services`.")
    answer = send_errand(path, {"errand": action, "services": [dump(service) for service in services]})
    output.say(f"Listed {', '.join(service.name for service in services)}, on a lease of {answer['lease']:.0f} s.")
    output.result(answer)


def _show(service: dict[str, Any]) -> str:
    properties = (f"{key}={value}" for key, value in service["properties"].items())
    parts = service.get("role"), service.get("ontology"), " or ".join(service.get("protocols", ())), *properties
    return ": ".join(filter(None, (service["name"], ", ".join(filter(None, parts)))))
