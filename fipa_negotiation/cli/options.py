"""The arguments and options that several commands take, and how their values are read."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.errors import InputError, brief

Config = Annotated[Path, typer.Argument(help="The agent's configuration.")]
Properties = Annotated[
    list[str] | None, typer.Option("--property", help="KEY=VALUE, which the service must have. Repeat it.")
]
Revocations = Annotated[list[Path] | None, typer.Option(help="A revocation list. Repeat it for more.")]


def read_pairs(pairs: list[str], option: str, example: str = "quantity=500") -> dict[str, str]:
    terms: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or name in terms:
            cause = f"{name} is given twice" if equals else f"{brief(pair)} has no value"
            raise InputError("bad-value", cause, f"Write each once, like {option} {example}.", field=option)
        terms[name] = value
    return terms


def read_valid_for(text: str | None) -> float:
    """In seconds."""
    from pydantic_core import PydanticCustomError

    from fipa_negotiation.runtime.durations import read_duration

    try:
        return read_duration(text)
    except PydanticCustomError as error:
        raise InputError("bad-value", error.message(), (error.context or {})["fix"], field="--valid-for") from None


def check_principal(name: str) -> None:
    if not name.strip():
        raise InputError("bad-value", "it is empty", "Give the principal's name, such as Acme.", field="--principal")
