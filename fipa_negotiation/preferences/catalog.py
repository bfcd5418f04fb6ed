"""The built-in bargaining strategies by name."""

from fipa_negotiation.preferences.bargaining import Boulware, Conceder, Linear, Patience
from fipa_negotiation.preferences.strategies.adaptive import Adaptive
from fipa_negotiation.preferences.strategies.baselines import Hardliner, RandomOffers
from fipa_negotiation.preferences.strategies.reciprocal import Micro, TitForTat

BARGAINERS: dict[str, type] = {
    "adaptive": Adaptive,
    "boulware": Boulware,
    "linear": Linear,
    "conceder": Conceder,
    "patience": Patience,
    "tit-for-tat": TitForTat,
    "micro": Micro,
    "hardliner": Hardliner,
    "random": RandomOffers,
}
DEFAULT = "adaptive"
