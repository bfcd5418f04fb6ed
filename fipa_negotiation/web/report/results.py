"""What the reports of a tournament and of a sweep share."""

from pathlib import Path

import pandas as pd

from fipa_negotiation.display.cells import Table, share
from fipa_negotiation.display.markup import Html, el
from fipa_negotiation.errors import InputError
from fipa_negotiation.lab.results import AGAIN
from fipa_negotiation.lab.summaries import count_forfeits
from fipa_negotiation.lab.wording import forfeits_table
from fipa_negotiation.web.report.parts import card, table
from fipa_negotiation.web.report.paths import Concealer

_MOST_REASONS = 12
_FORFEITS = (
    "A strategy forfeits a negotiation if it raises, answers wrongly, breaks a rule or takes too long. "
    "Its utility there is 0."
)


def read_concealed(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    rows, concealer = _read_table(folder, name, columns), Concealer(folder)
    for column in rows.select_dtypes(include=["object", "string"]):
        texts = [text for text in rows[column].dropna().unique() if isinstance(text, str)]
        if changed := {text: short for text, short in concealer.names(texts).items() if short != text}:
            rows[column] = rows[column].replace(changed)
    return rows


def _read_table(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    """From the Parquet file, which is exact."""
    file = folder / f"{name}.parquet"
    try:
        table = pd.read_parquet(file, columns=columns)
    except PermissionError:
        raise
    except (OSError, ValueError, KeyError, TypeError, NotImplementedError):
        table = pd.DataFrame()
    if table.empty:
        cause = "this table is damaged" if file.exists() else "this table is missing, as it is without the extra `lab`"
        raise InputError("bad-results", cause, AGAIN, file=str(file))
    return table


def failures(rows: pd.DataFrame, key: str) -> Html:
    """`rows` has one for each seat, and the column `key` numbers their negotiations."""
    played = rows.drop_duplicates(key)
    reasons = played.loc[played["outcome"] != "committed", "reason"].value_counts()
    endings = [[str(why), f"{n:,}", share(n / len(played))] for why, n in reasons.head(_MOST_REASONS).items()]
    if rest := int(reasons.iloc[_MOST_REASONS:].sum()):
        endings.append(["other reasons", f"{rest:,}", share(rest / len(played))])
    lost = count_forfeits(rows[["strategy", "forfeit"]].dropna().itertuples(index=False, name=None))
    return card(
        "Failures and forfeits",
        table(Table(["Ended without a deal", "Negotiations", "Share"], endings), "Endings without a deal")
        if endings
        else el("p", "Every negotiation ended in a deal."),
        [table(forfeits_table(lost), "Forfeits", "wordy"), el("p", _FORFEITS, class_="muted small")]
        if lost
        else el("p", "No party's strategy forfeited."),
    )


def sameness(lows: "pd.Series[float]", highs: "pd.Series[float]") -> str:
    text = " An interval with no width means only that every seed gave the same result."
    return text if (lows == highs).any() else ""


def time_limit(timeout: float | None) -> tuple[str, str]:
    return "Time for a move", "Each scenario's own" if timeout is None else f"{timeout:g} s"
