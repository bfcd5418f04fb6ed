"""The lab beside NegMAS, in one run on one core: offers a second, a tournament, and a Pareto frontier.

Both sides get the same utility tables, concession exponents and rounds, and take turns in each trial. Times are
CPU seconds, those of child processes included. Ours plays through the parties and strategies that run on a bus.
"""

import gc
import os
import resource
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from importlib.metadata import version
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from measuring import Figures, megabytes, parser_for, report

from fipa_negotiation.lab.analyze import analyze_scenario
from fipa_negotiation.lab.loop import play
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import build_scenario, load_scenario
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.sources import ScenarioSource, read_scenario

T = TypeVar("T")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "genius"
# The terms and the values of each, for a generated domain of about the same size.
SHAPES = {"Laptop": (3, 3), "ItexvsCypress": (4, 4), "EnglandZimbabwe": (4, 5), "FitnessA": (5, 5), "Energy": (8, 5)}
SIZES = {"small": "Laptop", "middle": "FitnessA", "large": "Energy"}
GROUNDS = "Laptop", "ItexvsCypress", "EnglandZimbabwe", "FitnessA"
EXPONENTS = {"boulware": 5.0, "linear": 1.0, "conceder": 0.5}  # Each is 1 / beta.
ROUNDS, FEWER_ROUNDS, REPEATS = 1000, 100, 10
# Its defaults, less the callbacks and the time limits on calls, which only slow it down.
MECHANISM = {"extra_callbacks": False, "sync_calls": True}


class Pace(NamedTuple):
    """Seconds for each offer."""

    bare: float
    with_setup: float


def clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], T]) -> tuple[float, T]:
    began = clock()
    result = work()
    return clock() - began, result


def settle() -> None:
    """The collector stays on, but neither side pays for what the other has left behind."""
    gc.collect()
    gc.freeze()


def source_of(name: str, data: Path) -> ScenarioSource:
    terms, values = SHAPES[name]
    return data / name if (data / name).is_dir() else generate_scenario(terms=terms, values=values, seed=1)


def boulwares(source: ScenarioSource, rounds: int) -> Scenario:
    """A new one each time, so that nothing has been worked out for it."""
    data: Any
    data, place = read_scenario(source)
    parties = [party | {"strategy": "boulware"} for party in data["parties"]]
    return build_scenario(data | {"parties": parties, "deadline": {"rounds": rounds}}, place)


def utility_functions(scenario: Scenario) -> list[Any]:
    from fipa_negotiation.preferences.negmas.outcomes import Outcomes

    return [Outcomes(scenario.ontology, p.profile.preferences).utility_function() for p in scenario.parties.values()]


def our_pace(scenario: Scenario, seeds: range) -> Pace:
    """The first play makes the tables of a scenario. Every play makes its parties, and ends with its commit."""
    seconds, offers = [], []
    for seed in seeds:
        took, played = timed(lambda: play(scenario, seed))  # noqa: B023
        assert not played.forfeits
        seconds.append(took)
        offers.append(sum(step.act in ("propose", "counter") for step in played.steps))
    return Pace(sum(seconds[1:]) / sum(offers[1:]), seconds[0] / offers[0])


def their_pace(scenario: Scenario, rounds: int) -> Pace:
    """Its set-up ends with the first step, in which each negotiator sorts the outcomes."""
    from negmas.sao import AspirationNegotiator, SAOMechanism

    functions, began = utility_functions(scenario), clock()
    mechanism = SAOMechanism(outcome_space=functions[0].outcome_space, n_steps=rounds, **MECHANISM)
    for function in functions:
        mechanism.add(AspirationNegotiator(aspiration_type=EXPONENTS["boulware"]), ufun=function)
    mechanism.step()
    setup, first = clock() - began, len(mechanism.extended_trace)
    took, state = timed(mechanism.run)
    assert not state.has_error
    offers = len(mechanism.extended_trace)
    return Pace(took / (offers - first), (setup + took) / offers)


def compare(ours: Sequence[float], theirs: Sequence[float], unit: str, scale: float = 1.0) -> Figures:
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    return {
        f"our_{unit}": round(statistics.median(ours) * scale, 4),
        f"negmas_{unit}": round(statistics.median(theirs) * scale, 4),
        "ratio": round(statistics.median(ratios), 1),
        "trials": [round(ratio, 1) for ratio in ratios],
    }


def measure_offers(source: ScenarioSource, rounds: int, trials: int) -> Figures:
    ours, theirs, plays = [], [], 1 + 5 * ROUNDS // rounds
    for trial in range(trials):
        scenario = boulwares(source, rounds)
        settle()
        theirs.append(their_pace(scenario, rounds))
        settle()
        ours.append(our_pace(scenario, range(trial * plays, (trial + 1) * plays)))
    figures: Figures = {"outcomes": analyze_scenario(scenario).outcomes, "rounds": rounds}
    for kind in Pace._fields:
        figures[kind] = compare([getattr(p, kind) for p in ours], [getattr(p, kind) for p in theirs], "us", 1e6)
    return figures


def their_tournament(sources: Sequence[ScenarioSource], repeats: int) -> tuple[float, int]:
    """Like ours, it measures each deal against the frontier. Unlike ours, it is spared reading the files."""
    import negmas
    from negmas.tournaments.neg import cartesian_tournament

    pairs = [utility_functions(load_scenario(source)) for source in sources]
    grounds = [negmas.Scenario(outcome_space=pair[0].outcome_space, ufuns=tuple(pair)) for pair in pairs]
    settle()
    began = clock()
    result = cartesian_tournament(
        competitors=[negmas.AspirationNegotiator] * len(EXPONENTS),
        competitor_params=[{"aspiration_type": exponent} for exponent in EXPONENTS.values()],
        competitor_names=list(EXPONENTS),
        scenarios=grounds,
        n_steps=FEWER_ROUNDS,
        n_repetitions=repeats,
        mechanism_params=dict(MECHANISM),
        njobs=-1,
        process_isolation=False,
        verbosity=0,
        **dict.fromkeys(("rotate_ufuns", "normalize_ufuns", "save_scenario_figs"), False),
    )
    return clock() - began, len(result.details)


def measure_tournament(sources: Sequence[ScenarioSource], repeats: int, trials: int) -> Figures:
    from fipa_negotiation.lab.tournament import tournament

    ours, theirs = [], []
    for trial in range(trials):
        took, count = their_tournament(sources, repeats)
        theirs.append(took)
        settle()
        began = clock()
        result = tournament(
            sources, list(EXPONENTS), rounds=FEWER_ROUNDS, repeats=repeats, seed=trial, workers=1, progress=False
        )
        ours.append(clock() - began)
        assert result.negotiations["negotiation"].nunique() == count
    return {"negotiations": count, "rounds": FEWER_ROUNDS} | compare(ours, theirs, "seconds")


def measure_frontier(source: ScenarioSource, trials: int) -> Figures:
    """Ours also finds the four solutions. NegMAS leaves out the points below a reservation value."""
    from negmas.preferences.ops import pareto_frontier

    ours, theirs = [], []
    for _ in range(trials):
        functions = utility_functions(scenario := load_scenario(source))
        settle()
        began = clock()
        points, _ = pareto_frontier(functions, issues=functions[0].outcome_space.issues)
        theirs.append(clock() - began)
        settle()
        began = clock()
        analysis = analyze_scenario(scenario)
        ours.append(clock() - began)
    for point in analysis.zone.frontier.tolist():
        assert any(abs(point[0] - a) + abs(point[1] - b) < 1e-8 for a, b in points)
    return {"outcomes": analysis.outcomes, "points": len(analysis.frontier)} | compare(ours, theirs, "seconds")


def measure_wide_frontier() -> Figures:
    """The memory is the peak of this whole process, so this comes before NegMAS is imported."""
    scenario = load_scenario(generate_scenario(terms=20, values=10, seed=1))
    took, analysis = timed(lambda: analyze_scenario(scenario))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"points": len(analysis.frontier), "seconds": round(took, 3), "peak_mb": round(megabytes(peak))}


def measure(data: Path, quick: bool) -> Figures:
    wide, trials, slow_trials = measure_wide_frontier(), 3 if quick else 9, 1 if quick else 3
    sources = {name: source_of(name, data) for name in SHAPES}
    if generated := [name for name, source in sources.items() if not isinstance(source, Path)]:
        print(f"{data} lacks {', '.join(generated)}: generated domains of like size stand in.", file=sys.stderr)
    their_pace(boulwares(sources["Laptop"], FEWER_ROUNDS), FEWER_ROUNDS)  # Neither side is timed while it imports.
    play(boulwares(sources["Laptop"], FEWER_ROUNDS), 0)
    measure_tournament([sources["Laptop"]], 1, 1)
    offers: list[Figures] = [
        {"size": size, "domain": name}
        | measure_offers(sources[name], rounds, slow_trials if size == "large" else trials)
        for rounds in (ROUNDS, FEWER_ROUNDS)
        for size, name in SIZES.items()
    ]
    tournament = measure_tournament([sources[name] for name in GROUNDS], REPEATS, slow_trials)
    frontier = measure_frontier(sources["Energy"], slow_trials)
    return {
        "offers_ratio": min(row["bare"]["ratio"] for row in offers if row["rounds"] == ROUNDS),
        "tournament_ratio": tournament["ratio"],
        "frontier_ratio": frontier["ratio"],
        "offers": offers,
        "tournament": tournament,
        "frontier": frontier,
        "frontier_20x10": wide,
        "negmas": version("negmas"),
        "generated": generated,
    }


def show(figures: Figures) -> None:
    print(f"Beside NegMAS {figures['negmas']}{'µs an offer':>32}{'with set-up':>28}")
    print(f"{'':16}{'outcomes':>9}{'rounds':>7}" + f"{'ours':>9}{'NegMAS':>10}{'ratio':>9}" * 2)
    for row in figures["offers"]:
        cells = (f"{row[k]['our_us']:9.1f}{row[k]['negmas_us']:10.1f}{row[k]['ratio']:9.1f}" for k in Pace._fields)
        name = "generated" if row["domain"] in figures["generated"] else row["domain"]
        print(f"{row['size']:7}{name:9}{row['outcomes']:9,}{row['rounds']:7,}{''.join(cells)}")
    print(f"\noffers_ratio     {figures['offers_ratio']:7.1f}  the smallest at {ROUNDS:,} rounds, without set-up")
    for name, count in ("tournament", "negotiations"), ("frontier", "outcomes"):
        one = figures[name]
        times = f"{one['our_seconds']:.3f} s against {one['negmas_seconds']:.2f} s"
        print(f"{name + '_ratio':17}{one['ratio']:7.1f}  {one[count]:,} {count}: {times}")
    wide = figures["frontier_20x10"]
    print(
        f"The frontier of 20 terms with 10 values: {wide['points']:,} points, {wide['seconds']} s, {wide['peak_mb']} MB"
    )


def main() -> None:
    parser = parser_for(__doc__, quick="a third as many trials")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the public Genius domains")
    options = parser.parse_args()
    if find_spec("negmas") is None:
        sys.exit("This needs NegMAS: run `pip install '.[negmas]'` in a clone.")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with warnings.catch_warnings(), redirect_stdout(StringIO()):  # NegMAS draws a progress bar there.
        warnings.simplefilter("ignore")
        figures = measure(options.data, options.quick)
    report(figures, options, show)


if __name__ == "__main__":
    main()
