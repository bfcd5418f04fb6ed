"""The built-in bargaining strategies that react to the other side, and two that serve as baselines."""
