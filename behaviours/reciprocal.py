"""A plug-in strategy: it gives back a share of what the other side has conceded.

Try it with `fipa-negotiation run own-strategy`.
"""

from fipa_negotiation import Accept, Offer, Turn, Withdraw


class Reciprocal:
    """One instance is made for each conversation, with the scenario's `params`."""

    def __init__(self, generosity: float = 1.0) -> None:
        self.generosity = generosity

    def decide(self, turn: Turn) -> Offer | Accept | Withdraw:
        utility, reservation = turn.preferences.utility, turn.preferences.reservation
        if turn.space.empty or turn.space.best < reservation:
            return Withdraw(rationale="nothing that we may offer beats walking away")

        theirs = [utility(step.terms) for step in turn.history if step.terms and step.sender != turn.me]
        conceded = max(theirs) - theirs[0] if theirs else 0.0
        goodwill = turn.rng.uniform(0.01, 0.03) * turn.round  # Or two of these would never move.
        asked = turn.space.best - self.generosity * conceded - goodwill
        threshold = reservation if turn.last else max(asked, reservation)

        if turn.offer and turn.acceptable and utility(turn.offer) >= threshold:
            return Accept(threshold=threshold)
        terms = turn.space.offer(threshold, near=turn.their_last_offer)
        return Offer(terms, threshold=threshold, rationale=f"they have conceded {conceded:.2f}")
