"""Days at a fraction, or a multiple, of the output that the plant used to give in such weather.

Odd days in a row are a spell. A spell is proven once the site's own past says that weather would hardly make it, and
becomes the plant's new level once it has lasted.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.condition.like_days import LIKE_DAYS, MEASURED, SUN_ALONE, WITNESSES, Day, Past, comparable_days
from solar_pipeline.condition.plant_days import PlantDays
from solar_pipeline.core.schedule import Schedule

Verdict = Literal["low", "high", "ordinary", "not low", "too dull to say"]

FIRST_DAYS = 10  # that set the plant's first level
LOW, HIGH = 0.8, 1.25  # shares of the expected output between which a day is ordinary
BELOW_CLEAR, ABOVE_CLEAR = 0.85, 1.15  # an odd day is also unlike a clear one, so a faulty witness accuses no plant
PROOF = np.log(2000)  # the log of the odds against weather
LATE_START_PROOF = 1.5 * PROOF  # for a spell's later days alone, since there are many such stretches to choose from
# How much of a loss that a sensor shows, on a log scale, the weather forecast must show too: at first, and later.
BORNE_OUT, BORNE_OUT_AFTER_DISPUTE = 0.5, 0.75
LOWEST_LEVEL = 0.1  # a smaller share never becomes the level: the plant is as good as down
UNPROVEN_DAYS = 28  # after which a spell is taken for the season
SAME_STEP = 1.15  # the factor within which a declared step is the one that was found
FORGOTTEN_DAYS = 10  # without another high day, after which the last was chance


class Change(NamedTuple):
    """A proven spell, from its `first` to its `last` odd day. `share` is of the level before it."""

    first: int
    last: int
    proven_on: int
    share: float
    is_lasting: bool
    goes_on: bool = False  # the record ends before the spell does
    declared_at: pd.Timestamp | None = None  # the later time from which the site file has it


class State(NamedTuple):
    """As a day ended. Levels are shares of the plant's first, and days are given by number."""

    level: float = 1.0
    earlier_level: float = 1.0
    level_since: float = np.nan
    clear_output: float = np.nan  # at the first level
    share: float = 1.0  # of the level, in a proven spell that has not lasted yet
    since: float = np.nan  # that spell's first odd day
    seen: float = np.nan  # and its latest


class Levels(NamedTuple):
    by_day: pd.DataFrame  # a `State` for each day
    at_dawn: pd.DataFrame  # and as it began, once a step that is declared for that day had replaced a found one
    changes: list[Change]


@dataclass
class Spell:
    """`days` are all since it began. `odd` are those that were low, or high, with their share of the expected."""

    kind: Verdict
    days: list[Day] = field(default_factory=list)
    odd: list[tuple[Day, float]] = field(default_factory=list)
    proven_on: int | None = None
    is_disputed: bool = False  # a sensor showed a loss, and the weather forecast did not bear it out
    foreshown_on: int | None = None  # the first of the dull days just before a gain that were high for their light

    @property
    def share(self) -> float:
        """The latest days' median. Where low days may just be cloudy, the best one's, as the nearest to clear."""
        witnessed = [share for day, share in self.odd if day.witness != SUN_ALONE or self.kind == "high"]
        return float(np.median(witnessed[-7:]) if witnessed else max(share for _, share in self.odd))

    @property
    def first(self) -> int:
        return self.odd[0][0].number if self.foreshown_on is None else self.foreshown_on

    @property
    def last(self) -> int:
        return self.odd[-1][0].number

    def evidence(self, past: Past) -> float:
        """A day darker than the spell's share counts as no darker: that much of it was cloud."""
        floor = self.share if self.kind == "low" else 0
        return sum(past.evidence(day, max(share, floor)) for day, share in self.odd)

    def after_brightest(self) -> "Spell":
        """The spell from after its brightest odd day, which may have been a cloudy one before the fault began."""
        brightest = max(range(len(self.odd)), key=lambda position: self.odd[position][1])
        later_days = [day for day in self.days if day.number > self.odd[brightest][0].number]
        return Spell(self.kind, later_days, self.odd[brightest + 1 :])

    def has_lasted(self) -> bool:
        needed = WITNESSES[self.odd[-1][0].witness].lasting_days
        return (
            self.proven_on is not None
            and self.last - self.odd[0][0].number + 1 >= needed
            and self.share >= LOWEST_LEVEL
        )

    def is_ended_by(self, day: Day, verdict: Verdict) -> bool:
        """Without a witness, an ordinary day may be a cloudy one of a plant that has grown."""
        if self.proven_on is None and day.number - self.first > UNPROVEN_DAYS:
            return True
        if self.kind == "low":
            return verdict in ("ordinary", "not low", "high")
        return day.number - self.last > FORGOTTEN_DAYS or (verdict == "ordinary" and day.witness != SUN_ALONE)


def find_levels(days: PlantDays, is_held: np.ndarray, at_limit: np.ndarray) -> Levels:
    """`is_held` marks the days that say nothing of the level, and `at_limit` (days, 24) the hours cut off."""
    comparable = {day.number: day for day in comparable_days(days, is_held, at_limit)}
    steps = {days.day_of(time): (time, factor) for time, factor in Schedule.of(days.site).steps()}
    tracker, state, at_dawn, at_dusk = _Tracker(), State(), [], []
    for number in range(len(days)):
        if number in steps:
            tracker.declare(*steps[number])
            state = tracker.state()
        at_dawn.append(state)
        if number in comparable:
            tracker.follow(comparable[number])
            state = tracker.state()
        at_dusk.append(state)
    tracker.end_spell(goes_on=True)
    return Levels(pd.DataFrame(at_dusk), pd.DataFrame(at_dawn), tracker.changes)


def is_same_step(found: Any, declared: float) -> Any:
    """Whether the factor, or each factor, that was `found` is the `declared` one. A small step must match closely."""
    within = min(SAME_STEP, np.sqrt(max(declared, 1 / declared)))
    return (found > declared / within) & (found < declared * within)


class _Tracker:
    """Takes a plant's days in order, and knows nothing of those to come."""

    def __init__(self) -> None:
        self.past, self.lasting = Past(), State()
        self.spell: Spell | None = None
        self.changes: list[Change] = []
        self.high_for_light: list[int] = []  # the latest days in a row that a sensor showed so

    def state(self) -> State:
        state, spell = self.lasting._replace(clear_output=self.past.clear_output), self.spell
        if spell is None or spell.proven_on is None:
            return state
        return state._replace(share=spell.share, since=spell.first, seen=spell.last)

    def follow(self, day: Day) -> None:
        if len(self.past.days) < FIRST_DAYS:
            return self.past.add(day, self.lasting.level)
        compared = self.past.unwitnessed(day) if self.past.expected(day) is None else day
        share, verdict = self._compare(compared)
        is_raised = compared.witness in MEASURED and share > HIGH
        self.high_for_light = [*self.high_for_light, day.number][-LIKE_DAYS:] if is_raised else []
        if self.spell and self.spell.is_ended_by(compared, verdict):
            self.end_spell()
        if self.spell is None and (day.is_capped or verdict not in ("low", "high")):
            return self.past.add(day, self.lasting.level)
        if day.is_capped:  # it is too rough a guess to count as odd
            return None

        spell = self.spell = self.spell or Spell(verdict, foreshown_on=min(self.high_for_light, default=None))
        spell.days.append(day)
        if verdict == spell.kind:
            spell.odd.append((compared, share))
        if spell.proven_on is None and (proven := self._proven_part(spell)):
            for earlier in spell.days[: len(spell.days) - len(proven.days)]:
                self.past.add(earlier, self.lasting.level)
            spell = self.spell = proven
            spell.proven_on = day.number
        of_earlier = share * self.lasting.level / self.lasting.earlier_level
        if verdict == "high" and LOW < of_earlier < HIGH:  # one day proves that a loss is mended
            self._settle(spell, self.lasting.earlier_level)
        elif spell.has_lasted():
            self._settle(spell, self.lasting.level * spell.share)
        return None

    def declare(self, time: pd.Timestamp, factor: float) -> None:
        """A step of the site file replaces a like one that was found before it, which would else count twice."""
        if is_same_step(self.lasting.level, factor):
            self.lasting = State()
            latest = max(position for position, change in enumerate(self.changes) if change.is_lasting)
        elif is_same_step(self.state().share, factor):
            self.end_spell()
            latest = -1
        else:
            return
        self.changes[latest] = self.changes[latest]._replace(declared_at=time)

    def end_spell(self, goes_on: bool = False) -> None:
        """The days of a spell that was never proven were ordinary after all."""
        spell, self.spell = self.spell, None
        if spell and spell.proven_on is not None:
            self.changes.append(Change(spell.first, spell.last, spell.proven_on, spell.share, False, goes_on))
        elif spell:
            for day in spell.days:
                self.past.add(day, self.lasting.level)

    def _proven_part(self, spell: Spell) -> Spell | None:
        """The spell, or its later days, if weather would hardly make them. A sensor alone cannot accuse a plant
        that makes what it used to for the weather forecast.
        """
        is_low, witness = spell.kind == "low", spell.odd[-1][0].witness
        if spell.evidence(self.past) >= PROOF:
            of_forecast = self.past.share_of_forecast(spell.days) / self.lasting.level
            borne_out = BORNE_OUT_AFTER_DISPUTE if spell.is_disputed else BORNE_OUT
            spell.is_disputed = is_low and witness in MEASURED and of_forecast > spell.share**borne_out
            return None if spell.is_disputed else spell
        while is_low and witness == SUN_ALONE and len((spell := spell.after_brightest()).odd) >= LIKE_DAYS:
            if spell.evidence(self.past) >= LATE_START_PROOF:
                return spell
        return None

    def _settle(self, spell: Spell, level: float) -> None:
        proven_on = spell.last if spell.proven_on is None else spell.proven_on
        self.changes.append(Change(spell.first, spell.last, proven_on, level / self.lasting.level, is_lasting=True))
        self.high_for_light = []
        self.spell, self.lasting = None, State(level, self.lasting.level, spell.first)
        for day in spell.days:
            self.past.add(day, level)

    def _compare(self, day: Day) -> tuple[float, Verdict]:
        """The day's share of the expected output. A month may have had no clear day, so without a sensor that says
        how clear this one was, it is high only above the year's best.
        """
        output, doubt = day.output / self.lasting.level, self.past.seasonal_doubt(day) * self.past.limit_doubt
        of_clear = output / self.past.clear_output
        share = output / expected if day.is_telling and (expected := self.past.expected(day)) else of_clear
        best = self.past.clear_output if day.witness in MEASURED else self.past.best_output
        if self.lasting.level < self.lasting.earlier_level:  # a loss may be mended in any season
            best = min(best, self.past.clear_output)
        if output > ABOVE_CLEAR * doubt * best and share > HIGH * doubt:
            return (share if day.witness in MEASURED else max(output / best, min(share, HIGH))), "high"
        if of_clear >= BELOW_CLEAR / doubt:
            return share, "not low" if share > HIGH else "ordinary"
        if not day.is_telling or share > HIGH:
            return share, "too dull to say"
        return share, "low" if share < LOW / doubt else "ordinary"
