"""The built-in bargaining strategies by name."""

from fipa_negotiation.preferences.bargaining import Boulware, Conceder, Linear, Patience

BARGAINERS: dict[str, type] = {"boulware": Boulware, "linear": Linear, "conceder": Conceder, "patience": Patience}
DEFAULT = "boulware"
