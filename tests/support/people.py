"""Plays the seats of people, as a browser would."""

import asyncio
from contextlib import contextmanager
from pathlib import Path

from fipa_negotiation.audit.replay import replay
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.runtime.seats import SeatMove, Seats, seated
from fipa_negotiation.scenario.run import play
from fipa_negotiation.scenario.stage import Stage
from fipa_negotiation.store.entry import read_line, read_private
from fipa_negotiation.store.journal import Store


def move(act, **keys):
    return SeatMove(act=act, **keys)


def offer(**terms):
    return SeatMove(act="offer", terms=terms)


def suggested(seats, question):
    return question.suggestion.move


@contextmanager
def person(choose):
    """`choose(seats, question)` gives a move, or `None` to leave it open. Gives the list of the questions asked."""
    seats, asked, errors = Seats(), [], []

    def answer(question):
        try:
            if chosen := choose(seats, question):
                seats.answer(question.id, chosen)
        except Exception as error:
            errors.append(error)
            seats.answer(question.id, move("withdraw"))

    def look():
        for question in seats.waiting():
            if question not in asked:
                asked.append(question)
                asyncio.get_running_loop().call_soon(answer, question)

    seats.watch(look)
    with seated(seats):
        yield asked
    if errors:
        raise errors[0]
    assert not seats.waiting()


async def played(scenario, choose=suggested, human=(), **options):
    with person(choose) as asked:
        result = await play(Stage(scenario, bus="memory", _human=human, **options))
    return result, asked


def faults(seats, question, tried):
    """The field and the code of each problem."""
    return [(problem.field, problem.code) for problem in seats.preview(question.id, tried).problems]


def private_entries(folder, party, kind):
    """It also replays the party's journal, with nobody to ask."""
    run = RunDir(Path(folder))
    with Store(run.store) as store:
        rows = list(store.rows(run.select(party)[party].jid))
    assert list(replay(rows))
    return [read_private(entry, text) for line, text in rows if (entry := read_line(line)).kind == kind]
