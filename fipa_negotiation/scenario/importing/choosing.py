"""Which of a folder's profiles take part. A broken one is never passed over in favour of the next."""

from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path

from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.scenario.importing.origin import Origin, listing


class Kind(Enum):
    ORDINARY = "ordinary"
    UNCERTAIN = "uncertain"
    NON_LINEAR = "non-linear"


def non_linear(origin: Origin, kind: str) -> InputError:
    cause = f"this profile is non-linear ({kind}), and only a weighted sum of terms can be read"
    return origin.error(
        "non-linear-profile", cause, "Choose linear additive profiles, with --profiles or another folder."
    )


def named(kinds: Mapping[Path, Kind], names: Sequence[str], folder: Origin) -> list[Path]:
    known = {path.stem: path for path in kinds} | {path.name: path for path in kinds}
    chosen: list[Path] = []
    for name in names:
        if (path := known.get(name) or known.get(name.strip())) is None:
            fix = suggest(name, (path.stem for path in kinds)) if kinds else "Check the path."
            raise folder.error("unknown-profile", f"no profile here is called {brief(name)}", fix)
        if path in chosen:
            raise folder.error("bad-value", f"{path.name} is chosen twice", "Copy the file to let it meet itself.")
        chosen.append(path)
    if len(chosen) < 2:
        raise folder.error("bad-value", "fewer than two profiles are chosen", "Name two or more: --profiles A,B.")
    return chosen


def note_left_out(ordinary: Sequence[Path], chosen: Sequence[Path], folder: Origin) -> None:
    for path in ordinary:
        if path not in chosen:
            folder.note(f"{chosen[0].stem} and {chosen[1].stem} play, and without --profiles these do not", path.stem)


def candidates(kinds: Mapping[Path, Kind], folder: Origin) -> list[Path]:
    """The ordinary profiles by file name. Others follow only to make up two, and may then be refused."""
    order = [path for kind in Kind for path in kinds if kinds[path] is kind]
    if len(order) < 2 and Kind.NON_LINEAR not in kinds.values():
        found = f"only one profile, {listing([path.name for path in order])}" if order else "no profile"
        folder.warn()  # A file that was skipped may be the missing one.
        raise folder.error("too-few-profiles", f"this folder holds {found}", "Put two or more in it.")
    count = max(2, sum(kind is Kind.ORDINARY for kind in kinds.values()))
    for path in order[count:]:
        folder.note(f"{kinds[path].value} profiles are passed over", path.name)
    return order[:count]
