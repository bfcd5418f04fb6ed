"""The rounds at which something has to be decided, and the move to make now."""

from collections.abc import Iterator

from fipa_negotiation.advisor.planner.answer import DecisionPoint, Guidance, Moment, NextMove, OfferPlan
from fipa_negotiation.advisor.planner.problem import Problem
from fipa_negotiation.ontology.values import spell_terms

_SIGNAL = 0.01  # Counterparts whose offers are closer than this cannot be told apart.


def decision_points(problem: Problem, guidance: Guidance, plan: OfferPlan) -> list[DecisionPoint]:
    if not plan["concession_schedule"]:
        return []
    points = [*_on_the_way(problem, guidance, plan), *_reading(problem, plan), *_at_the_end(problem, plan)]
    return sorted(points, key=lambda point: point["round"])


def _point(round_: int, kind: Moment, utility: float, condition: str, action: str) -> DecisionPoint:
    return {"round": round_, "kind": kind, "utility": utility, "condition": condition, "action": action}


def _on_the_way(problem: Problem, guidance: Guidance, plan: OfferPlan) -> Iterator[DecisionPoint]:
    if first := next((offer for offer in plan["sequenced_offers"] if offer["in_zone"]), None):
        condition = "From this round, our offers should be worth the counterpart's reservation value."
        action = "If it calls them impossible, ask which term stands in the way, and plan again with a new estimate."
        yield _point(first["round"], "enter-zone", first["utility"], condition, action)
    if target := guidance["target"]:
        below = (step for step in plan["concession_schedule"] if step["threshold"] < target["utility"])
        if step := next(below, None):
            condition = f"There is no deal yet, and the threshold is below the target of {target['utility']:.3f}."
            action = "Put the target's terms to the counterpart, and check the alternatives, before conceding more."
            yield _point(step["round"], "pass-target", target["utility"], condition, action)


def _reading(problem: Problem, plan: OfferPlan) -> Iterator[DecisionPoint]:
    """The round, up to half way, in which a tough counterpart's offer falls furthest short of an even one's."""
    tough, even, _ = (
        {step["round"]: step["utility"] for step in branch["offers"] if step["by"] == "counterpart"}
        for branch in plan["scenario_branches"]
    )
    rounds = [n for n in tough if n in even and problem.next_round <= n <= problem.rounds // 2 + 1]
    round_ = max(rounds, key=lambda n: even[n] - tough[n], default=None)
    if round_ is not None and even[round_] - tough[round_] >= _SIGNAL:
        line = (tough[round_] + even[round_]) / 2
        condition = f"The counterpart's offer in this round is worth less than {line:.3f} to us."
        action = "Expect the tough branch. Keep to the schedule, and firm up an alternative."
        yield _point(round_, "read-counterpart", line, condition, action)


def _at_the_end(problem: Problem, plan: OfferPlan) -> Iterator[DecisionPoint]:
    leave = "walk away"
    if (batna := problem.batna) and batna["expected_utility"] >= problem.reservation:
        leave += f" to {batna['name']}"
    if plan["sequenced_offers"]:
        last = plan["sequenced_offers"][-1]
        condition = "This is the last offer that we can make."
        yield _point(last["round"], "final-offer", last["utility"], condition, "Say that it is final.")
    if problem.we_open:
        condition, action = "The counterpart declines our final offer.", f"Do not go lower: {leave}."
    else:
        condition = (
            f"The counterpart's last offer is within our authority, and worth {problem.reservation:.3f} or more."
        )
        action = f"Accept it. Otherwise, {leave}."
    yield _point(problem.rounds, "deadline", problem.reservation, condition, action)


def next_move(problem: Problem, plan: OfferPlan) -> NextMove:
    if problem.hopeless:
        return {"action": "walk-away", "terms": None, "rationale": "Nothing that we may agree to beats walking away."}
    if not problem.our_turn:
        return {"action": "wait", "terms": None, "rationale": "It is the counterpart's turn."}
    threshold, rationale = plan["concession_schedule"][0]["threshold"], "We open."
    if problem.history:
        offer = problem.history[-1].terms
        utility = problem.us.preferences.utility(offer)
        rationale = f"Their offer is worth {utility:.3f} to us, and the threshold is {threshold:.3f}."
        if not problem.may_agree(offer):
            rationale = "Their offer is beyond our authority."
        elif utility >= threshold:
            return {"action": "accept", "terms": spell_terms(offer), "rationale": rationale}
    if not plan["sequenced_offers"]:
        return {"action": "walk-away", "terms": None, "rationale": f"{rationale} No round is left for a counter."}
    return {"action": "offer", "terms": plan["sequenced_offers"][0]["terms"], "rationale": rationale}
