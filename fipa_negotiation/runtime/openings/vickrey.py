"""What a Vickrey RFQ fixes, and the price at which its buyer would rather have no deal."""

from fipa_negotiation.ontology.ranges import Range, pinned
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.runtime.openings.wish import Opening, Wish
from fipa_negotiation.runtime.request import check_no_settings, read_reserve, with_fixed_defaults


def read(wish: Wish, request: Terms) -> Opening:
    check_no_settings(wish)
    if wish.role == "seller":
        raise wish.place("role").error("bad-value", "in a Vickrey RFQ the initiator buys", "To sell, use english.")
    reserve, walk_away = read_reserve(wish), walk_away_price(wish, request)
    if wish.translation:  # Our own defaults need not be those of the agreed ontology.
        request = with_fixed_defaults(request, wish.ontology)
    return Opening(request, reserve, walk_away)


def walk_away_price(wish: Wish, request: Terms) -> Terms | None:
    """The worst price at which the request meets the initiator's reservation value, if any is too bad."""
    ontology, preferences, price = wish.ontology, wish.preferences, wish.ontology.price
    assert price is not None
    end = 0 if wish.role == "seller" else price.size - 1
    worst = ontology.with_defaults({**request, price.name: price.value_at(end)})
    if preferences.utility(worst) >= preferences.reservation:
        return None
    space = Space(ontology, preferences, pinned(worst) | {price.name: Range()})
    if space.best < preferences.reservation:
        cause = f"at no price would this request meet the {wish.role or 'buyer'}'s reservation value"
        raise wish.place("request").error("bad-value", cause, "Change the request, or lower `reservation`.")
    return {price.name: space.offer(preferences.reservation, near=worst)[price.name]}
