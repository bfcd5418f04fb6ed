"""Prints a question, a preview and the help. All goes through `Output.say`, so another's text stays text."""

import time
from collections.abc import Iterable, Mapping, Sequence

from fipa_negotiation.cli.columns import aligned
from fipa_negotiation.cli.output import Output
from fipa_negotiation.cli.seat_words import bundle_terms, starting_terms
from fipa_negotiation.ontology.values import Spelling, word
from fipa_negotiation.runtime.human.models import SeatMove, SeatPreview, SeatQuestion, SeatReason, SeatTerm
from fipa_negotiation.wire import printable

_WIDEST = 48
_MEANINGS = {
    "accept": "Accept it.",
    "reject": "Decline it with no counter. `reject TERM=lower` gives your own reasons: lower, higher or different.",
    "pass": "Put no text in this round.",
    "shortlist": "Call these again, best first, by number or name. Add TERM=VALUE to change the request.",
    "award": "Deal with these, best first, by number or name.",
    "withdraw": "Leave, with no deal. So does the end of the input (Ctrl-D).",
}


def time_left(question: SeatQuestion) -> str:
    left = max(int(question.expires.timestamp() - time.time()), 0)
    minutes, seconds = divmod(left, 60)
    spelt = f"{minutes // 60}h {minutes % 60:02}m" if minutes >= 60 else f"{minutes}:{seconds:02}"
    return f"{'at most ' * question.may_end_sooner}{spelt} left"


class Screen:
    def __init__(self, output: Output, question: SeatQuestion) -> None:
        self._say, self._question = output.say, question

    def question(self) -> None:
        question, say = self._question, self._say
        round_ = f" Round {question.round} of {question.rounds}." if question.rounds else ""
        say()
        say((f"Your move, {question.party}.{round_} {question.title}", "bold"))
        if question.kind == "award":
            self._bids()
        else:
            self._terms()
        for offer in question.offers if question.kind != "award" else ():
            if offer.reasons:
                say(f"  {offer.by} wants {_reasons(offer.reasons)}.")
            if offer.obstacle:
                say((f"  You may not accept: {offer.obstacle}.", "yellow"))
        for note in question.notes:
            say(f"  {note}")
        sooner = " The other side may give up sooner." * question.may_end_sooner
        say(f"  Time: {time_left(question)}, until {question.limit}.{sooner}")
        if suggestion := question.suggestion:
            why = f" ({suggestion.strategy}: {suggestion.rationale})" if suggestion.rationale else ""
            say(("  Enter", "bold cyan"), f": {self._in_short(suggestion.move)}", (why, "dim"))
        typed = [self._usage(act) for act in question.acts] + ["try ..."] * (question.kind != "confirm") + ["help"]
        say(("  Or" if suggestion else "  Type", "bold cyan"), f": {' | '.join(typed)}")

    def help(self) -> None:
        question = self._question
        rows = [["Enter", "Take the suggestion."]] * bool(question.suggestion)
        rows += [[self._usage(act), _MEANINGS.get(act) or self._how_to_offer()] for act in question.acts]
        rows += [
            ["try MOVE", "See what a move is worth to you, and whether it is allowed. Nothing is sent."],
            ["history", "List the moves so far."],
            ["show", "Show the question again."],
        ]
        width = max(len(typed) for typed, _ in rows)
        for typed, meaning in rows:
            self._say((f"  {typed:<{width}}  ", "cyan"), meaning)
        if question.walk_away is not None:
            self._say("  Utility runs from 0 to 1, by your party's preferences. A deal should beat walking away.")

    def history(self) -> None:
        if not self._question.history:
            self._say("  Nothing has been offered yet.")
        width = max((len(step.by) for step in self._question.history), default=0)
        for step in self._question.history:
            worth = "" if step.utility is None else f" (worth {step.utility:.3f} to you)"
            wants = f" wants {_reasons(step.reasons)}" if step.reasons else ""
            self._say(f"  {step.by:>{width}} {step.act:<8}{_pairs(step.terms or {})}{worth}", (wants, "dim"))

    def preview(self, preview: SeatPreview) -> None:
        if preview.terms:
            worth = f": worth {preview.utility:.3f} to you" if preview.utility is not None else ""
            self._say(f"  {_pairs(preview.terms)}{worth}")
        for note in preview.notes:
            self._say(f"  {note}")
        if preview.reasons:
            self._say(f"  It would say that you want {_reasons(preview.reasons)}.")
        self.faults(preview)
        self._say((f"  It {'may' if preview.sendable else 'may not'} be sent. Nothing has been.", "dim"))

    def faults(self, preview: SeatPreview) -> None:
        for problem in preview.problems:
            self.refusal(problem.cause, problem.fix)
        for warning in preview.warnings:
            self._say((f"  Warning: {warning}", "yellow"))

    def refusal(self, cause: str, fix: str) -> None:
        self._say(("  No: ", "bold red"), f"{cause}. {fix}")

    def _terms(self) -> None:
        question, suggestion = self._question, self._question.suggestion
        columns: list[tuple[str, Mapping[str, object], float | None]] = [
            (f"from {offer.by}", offer.terms, offer.utility) for offer in question.offers
        ]
        if suggestion and suggestion.move.terms:
            columns.append(("suggested", suggestion.move.terms, suggestion.utility))
        weighed = question.walk_away is not None
        rows = [["", *(title for title, _, _ in columns), "allowed", "best for you" * weighed]]
        for term in question.form:
            liked = f"{word(term.best)} (weight {term.weight:.0%})" if term.best is not None else ""
            rows.append([term.name, *(_cell(terms.get(term.name)) for _, terms, _ in columns), _allowed(term), liked])
        if weighed:
            worths = (_worth(utility) for _, _, utility in columns)
            rows.append(["utility", *worths, f"walking away: {question.walk_away:.3f}", ""])
        self._table(rows, last="bold" * weighed)

    def _bids(self) -> None:
        question, weighed = self._question, self._question.walk_away is not None
        names = [t.name for t in question.form if any(offer.terms[t.name] != t.value for offer in question.offers)]
        rows = [["", "bidder", *names, "utility" * weighed, ""]]
        for number, offer in enumerate(question.offers, 1):
            cells = (_cell(offer.terms[name]) for name in names)
            rows.append(
                [str(number), offer.by, *cells, _worth(offer.utility), "beyond your limits" * bool(offer.obstacle)]
            )
        self._table(rows)
        if bounds := [f"{term.name} {term.authority}" for term in question.form if term.authority]:
            self._say(f"  Your authority: {'; '.join(bounds)}.")
        if weighed:
            self._say(f"  Walking away is worth {question.walk_away:.3f}.")

    def _table(self, rows: Sequence[Sequence[str]], last: str = "") -> None:
        for index, line in enumerate(aligned([[printable(cell) for cell in row] for row in rows], widest=_WIDEST), 1):
            self._say((f"  {line}", "dim" if index == 1 else last if index == len(rows) else ""))

    def _usage(self, act: str) -> str:
        question = self._question
        if act in ("award", "shortlist"):
            return f"{act} {' '.join(str(n) for n, _ in enumerate(question.offers[:2], 1))}"
        if act != "offer":
            return act
        if question.kind == "bundles":
            return "{}=A,B {}=N; ...".format(*bundle_terms(question))
        return " ".join([f"{term.name}=..." for term in question.form if not term.fixed][:2]) or "offer"

    def _how_to_offer(self) -> str:
        if self._question.kind == "bundles":
            return "Bid for these bundles. Add group=NAME to those of which at most one may win."
        start = starting_terms(self._question)
        return f"Offer these values. The others stay as in: {_pairs(start)}" if start else "Offer these values."

    def _in_short(self, move: SeatMove) -> str:
        if move.bundles:
            items, price = bundle_terms(self._question)
            return "; ".join(
                f"{items}={','.join(one.items)} {price}={one.price}{' group=' * bool(one.groups)}{','.join(one.groups)}"
                for one in move.bundles
            )
        if move.act == "offer":
            return "offer the suggested terms"
        return " ".join(filter(None, (move.act, ", ".join(move.bidders), _pairs(move.terms))))


def _allowed(term: SeatTerm) -> str:
    unit = f" {term.unit}" if term.unit else ""
    if term.fixed:
        return f"fixed: {_cell(term.value)}{unit}"
    if term.choices is not None:
        return ", ".join(map(word, term.choices)) or "nothing"
    return "any" if term.min is None else f"{_cell(term.min)} to {_cell(term.max)}{unit}"


def _cell(value: object) -> str:
    spelt: Spelling = value if isinstance(value, int | list) else str(value)
    return "" if value is None else word(spelt)


def _worth(utility: float | None) -> str:
    return "" if utility is None else f"{utility:.3f}"


def _pairs(terms: Mapping[str, object]) -> str:
    return " ".join(f"{name}={_cell(value)}" for name, value in terms.items())


def _reasons(reasons: Iterable[SeatReason]) -> str:
    return ", ".join(f"{reason.term} {reason.direction}" for reason in reasons)
