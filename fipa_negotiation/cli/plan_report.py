"""A plan, as people read it in a terminal."""

import textwrap
from collections.abc import Mapping

from fipa_negotiation.advisor.planner.answer import Formulation, Guidance, OfferPlan, Position, SessionAnswer, Spelling
from fipa_negotiation.cli.columns import say_table
from fipa_negotiation.cli.output import Output
from fipa_negotiation.ontology.values import word
from fipa_negotiation.scenario.plain import scenario_yaml


def report(answer: SessionAnswer, output: Output) -> None:
    if formulation := answer["formulation"]:
        _formulation(formulation, output)
    if refused := answer["verified"] == "refused":
        output.say(("Refused", "bold yellow"), f": {answer['reason']}")
    else:
        _prose(answer["explanation"], output)
    for warning in answer["warnings"]:
        _prose(f"Note: {warning}", output)
    if not refused:
        _plan(answer, output)
        _verdict(answer, output)


def _formulation(formulation: Formulation, output: Output) -> None:
    output.say(("Formulation", "bold"), ", inferred by a language model")
    output.say(textwrap.indent(scenario_yaml(formulation["request"]).rstrip(), "  "))
    if formulation["assumptions"]:
        output.say(("\nAssumptions", "bold"), ", in the language model's words")
    for assumption in formulation["assumptions"]:
        _prose(f"- {assumption}", output, "  ")
    if unstated := formulation["unstated_figures"]:
        output.say(("\nFigures that are not in your text", "bold yellow"))
        say_table(output, [[one["figure"], one["field"]] for one in unstated], headed=False)
    output.say(("\nPlan", "bold"), ", by our solvers")


def _plan(answer: SessionAnswer, output: Output) -> None:
    if (move := answer["next_move"]) is None:
        return
    terms = f" {_listed(move['terms'])}" if move["terms"] else ""
    output.say(("\nNext move", "bold"))
    _prose(f"{move['action'].replace('-', ' ').capitalize()}{terms}. {move['rationale']}", output, "  ")
    _guidance(answer["guidance"], output)
    _positions(answer["guidance"], answer["offer_plan"], output)
    _schedule(answer["offer_plan"], output)
    if answer["decision_points"]:
        output.say(("\nDecision points", "bold"))
    for point in answer["decision_points"]:
        _prose(f"Round {point['round']}: {point['condition']} {point['action']}", output, "  ")


def _verdict(answer: SessionAnswer, output: Output) -> None:
    if answer["formulation"]:
        advice = "a language model formulated this. Save it with --formulation FILE, correct it, and plan that file."
        output.say(("\nNot verified", "bold yellow"), f": {advice}")
        for basis, label in ("inferred", "Inferred"), ("solver", "Solver-backed"):
            names = (one["name"] for one in answer["verification"]["components"] if one["basis"] == basis)
            _prose(f"{label}: {', '.join(names)}", output, "  ")
    elif answer["reason"]:
        output.say(("\nNot verified", "bold red"), f": {answer['reason']}")
    else:
        output.say(("\nVerified", "bold green"), f": {', '.join(answer['verification']['verified_components'])}")


def _guidance(guidance: Guidance, output: Output) -> None:
    if batna := guidance["batna"]:
        terms = f" ({_listed(batna['terms'])})" if batna["terms"] else ""
        worth = f"{batna['utility']:.3f} with probability {batna['probability']:g}"
        output.say(("\nBATNA", "bold"))
        _prose(f"{batna['name']}{terms}: {worth}, so {batna['expected_utility']:.3f} is expected.", output, "  ")
    if (zopa := guidance["zopa"]) and not zopa["empty"]:
        output.say(("\nZone of agreement", "bold"), ", on its efficient points")
        say_table(output, [[name, _span(taken)] for name, taken in zopa["terms"].items()], headed=False)


def _positions(guidance: Guidance, plan: OfferPlan, output: Output) -> None:
    named: dict[str, Position | None] = {"aspiration": guidance["aspiration"], "target": guidance["target"]}
    named["our limit"] = guidance["reservation"]["limit"] if guidance["reservation"] else None
    named |= {f"{branch['counterpart']} branch": branch["deal"] for branch in plan["scenario_branches"]}
    if deals := {name: position for name, position in named.items() if position}:
        output.say(("\nDeals", "bold"))
        heading = ["", "we get", "they get", *next(iter(deals.values()))["terms"]]
        say_table(output, [heading, *([name, *_cells(position)] for name, position in deals.items())])


def _schedule(plan: OfferPlan, output: Output) -> None:
    if not plan["concession_schedule"]:
        return
    offers = {offer["round"]: offer for offer in plan["sequenced_offers"]}
    rows = [["round", "threshold"]]
    if offers:
        rows[0] += ["in zone", "we get", "they get", *plan["sequenced_offers"][0]["terms"]]
    for step in plan["concession_schedule"]:
        rows.append([str(step["round"]), f"{step['threshold']:.3f}"])
        if offer := offers.get(step["round"]):
            rows[-1] += ["yes" if offer["in_zone"] else "no", *_cells(offer)]
    output.say(("\nSchedule", "bold"), ": accept what meets the threshold, and otherwise offer")
    say_table(output, rows)


def _cells(position: Position) -> list[str]:
    utilities = position["utility"], position["counterpart_utility"]
    return [*(f"{utility:.3f}" for utility in utilities), *map(word, position["terms"].values())]


def _listed(terms: Mapping[str, Spelling]) -> str:
    return ", ".join(f"{name}={word(value)}" for name, value in terms.items())


def _span(taken: Mapping[str, object]) -> str:
    match taken:
        case {"values": list(values)}:
            return ", ".join(map(word, values))
    return " to ".join(dict.fromkeys(map(str, taken.values())))


def _prose(text: str, output: Output, indent: str = "") -> None:
    width = min(output.console.width, 120)
    output.say(textwrap.fill(text, width, initial_indent=indent, subsequent_indent=2 * indent, break_on_hyphens=False))
