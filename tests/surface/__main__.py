"""Records what was added to the public surface. It refuses to record a break, unless it is given --break."""

import sys

from tests.surface.facts import FOLDER, compare, stored, to_text
from tests.surface.parts import PARTS

now = {part: describe() for part, describe in PARTS.items()}
broken = [str(found) for part, facts in now.items() if (found := compare(stored(part), facts)).breaks]
if broken and sys.argv[1:] != ["--break"]:
    sys.exit("\n".join(broken))
for part, facts in now.items():
    (FOLDER / f"{part}.txt").write_text(to_text(facts), encoding="utf-8", newline="\n")
