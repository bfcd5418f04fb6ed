"""What we ask for in each round that is left, and with which terms. Neither ever rises."""

from random import Random

from fipa_negotiation.advisor.planner.answer import Concession, PlannedOffer
from fipa_negotiation.advisor.planner.problem import Problem
from fipa_negotiation.advisor.planner.zone import Outlook
from fipa_negotiation.preferences.bargaining import Boulware
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Turn
from fipa_negotiation.preferences.utility import rounded
from fipa_negotiation.protocols.setup import share_of_deadline


def concession_schedule(problem: Problem) -> list[Concession]:
    """The curve of `boulware`. Where we have already offered less than that, it waits there for the curve."""
    if problem.hopeless:
        return []
    offered = (problem.us.preferences.utility(past.terms) for past in problem.history if past.by == "us")
    ceiling = max(min(offered, default=1.0), problem.reservation)
    times = [share_of_deadline(round_, problem.rounds) for round_ in range(problem.rounds)]
    asked = [min(_curve(problem, round_, time), ceiling) for round_, time in enumerate(times)]
    return [
        {
            "round": n + 1,
            "time": times[n],
            "threshold": asked[n],
            "concession": rounded(asked[max(n - 1, 0)] - asked[n]),
        }
        for n in range(problem.next_round - 1, problem.rounds)
    ]


def _curve(problem: Problem, round_: int, time: float) -> float:
    turn = Turn(
        me=problem.names[0],
        ontology=problem.ontology,
        preferences=problem.us.preferences,
        bounds=problem.our_ranges,
        request=problem.request,
        rng=Random(0),
        space=problem.space,
        offer=None,
        acceptable=False,
        history=(),
        round=round_,
        time=time,
        last=False,
        parties=problem.names,
        voting=False,
    )
    return max(rounded(Boulware(problem.model.beta).threshold(turn)), problem.reservation)


def sequenced_offers(problem: Problem, outlook: Outlook, schedule: list[Concession]) -> list[PlannedOffer]:
    """For each threshold, the terms that the counterpart should like best."""
    if not schedule:
        return []
    utility, space = problem.us.preferences.utility, problem.space
    their_ideal = Space(problem.ontology, problem.counterpart.preferences, space.ranges).offer(1.0)
    theirs = [past.terms for past in problem.history if past.by == "counterpart" and problem.may_agree(past.terms)]
    ours = [past.terms for past in problem.history if past.by == "us" and problem.may_agree(past.terms)]
    previous = ours[-1] if ours else None
    offers: list[PlannedOffer] = []
    # The second to move answers the opener's last offer, and can make none of its own.
    for step in schedule if problem.we_open else schedule[:-1]:
        threshold = step["threshold"]
        terms = outlook.kindest(threshold) or space.offer(threshold, their_ideal)
        terms = max([terms, *theirs], key=utility)  # It would be folly to ask for less than they have offered.
        if previous is not None and threshold <= utility(previous) < utility(terms):
            terms = previous
        offers.append({"round": step["round"], **problem.position(terms), "in_zone": outlook.in_zone(terms)})
        previous = terms
    return offers
