"""A snapshot is one fact a line, `name: trait; trait`. Losing a name or a trait is a break, and so is a new demand."""

from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent / "snapshot"
REFRESH = "python -m tests.surface"
REQUIRED = "required"
"""The one trait that may be dropped, and that nothing which exists may gain."""


def to_text(facts):
    return "".join(f"{name}: {'; '.join(traits)}\n" if traits else f"{name}\n" for name, traits in facts.items())


def from_text(text):
    lines = (line.partition(": ") for line in text.splitlines())
    return {name: traits.split("; ") if traits else [] for name, _, traits in lines}


def stored(part):
    path = FOLDER / f"{part}.txt"
    return from_text(path.read_text(encoding="utf-8")) if path.exists() else {}


@dataclass
class Difference:
    breaks: list = field(default_factory=list)
    additions: list = field(default_factory=list)

    def __str__(self):
        if self.breaks:
            advice = "Put it back as it was: what is public stays working (docs/stability.md)."
            return "\n  ".join(["This BREAKS the public surface:", *self.breaks]) + f"\n{advice}"
        if self.additions:
            advice = f"If that is to be public for good, record it with: {REFRESH}"
            return (
                "\n  ".join(["Nothing is broken, but the public surface has grown:", *self.additions]) + f"\n{advice}"
            )
        return ""


def compare(old, new):
    found, added = Difference(), [name for name in new if name not in old]
    for name, before in old.items():
        if (after := new.get(name)) is None:
            found.breaks.append(f"removed {name}")
        elif {*before} != {*after}:
            broken = {*before} - {*after, REQUIRED} or REQUIRED in {*after} - {*before}
            change = f"changed {name}, from [{'; '.join(before)}] to [{'; '.join(after)}]"
            (found.breaks if broken else found.additions).append(change)
    for name in added:
        if REQUIRED in new[name] and not any(_is_part(name, whole) for whole in added):
            found.breaks.append(f"newly required {name}")
        else:
            found.additions.append(f"added {name}")
    return found


def _is_part(name, whole):
    return name.startswith(whole) and name[len(whole) : len(whole) + 1] in (" ", ".", "(", "[")
