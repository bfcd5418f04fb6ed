"""Every command, with its arguments by position and its options by name."""

from enum import Enum

import typer.main

from fipa_negotiation.cli.main import app
from tests.surface.facts import REQUIRED


def describe():
    return _command("fipa-negotiation", typer.main.get_command(app))


def _command(name, command):
    facts, position = {name: []}, 0
    for one in command.params:
        if one.param_type_name == "argument":
            facts[f"{name} <{(position := position + 1)}>"] = _traits(one)
        else:
            facts |= {f"{name} {flag}": _traits(one) for flag in one.opts}
            facts |= {f"{name} {flag}": ["flag"] for flag in one.secondary_opts}
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        facts |= _command(f"{name} {word}".removeprefix("fipa-negotiation "), inner)
    return facts


def _traits(one):
    if getattr(one, "is_flag", False):
        return ["flag", *["on by default"] * bool(one.default)]
    default = one.default.value if (is_choice := isinstance(one.default, Enum)) else one.default
    traits = [f'"{word.value}"' for word in type(one.default)] if is_choice else ["value"]
    traits += ["repeatable"] * (one.multiple or one.nargs == -1) + [REQUIRED] * one.required
    return traits + [f"default {default!r}"] * isinstance(default, str | int | float)
