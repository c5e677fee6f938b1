"""Pass rate and cost by week, and where each belongs on the dashboard's chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from ratchet.contracts.stats import Milestone, Week
from ratchet_learning.store import Store

FEWEST_DAYS = 182
_WEEK = timedelta(weeks=1)
_MOST_LABELS = 9
_BY_WEEK = """
    SELECT date(time, 'unixepoch', 'weekday 0', '-6 days') AS monday,
        TOTAL(source != 'practice' AND verdict != 'error') AS runs,
        AVG(CASE WHEN source != 'practice' AND verdict != 'error' THEN verdict = 'accepted' END)
            AS pass_rate,
        TOTAL(CASE WHEN source != 'practice' THEN body ->> '$.usage.costUsd' END) AS cost_usd,
        TOTAL(CASE WHEN source = 'practice' THEN body ->> '$.usage.costUsd' END) AS practice_usd
    FROM runs WHERE time BETWEEN ? AND ? GROUP BY monday
"""


async def by_week(store: Store, since: float, now: float) -> tuple[Week, ...]:
    """From the first week with a run until this one, with none left out."""
    rows = await store.rows(_BY_WEEK, _start_of(_monday(since)), now)
    found = {week.monday: week for week in (Week(**row) for row in rows)}
    count = 1 + (_monday(now) - min(found)) // _WEEK if found else 0
    mondays = (_monday(now) - n * _WEEK for n in reversed(range(count)))
    return tuple(found.get(monday, Week(monday=monday)) for monday in mondays)


@dataclass(frozen=True)
class Chart:
    """Each week has an equal share of the width. Places are in per cent."""

    weeks: Sequence[Week]

    @property
    def width(self) -> float:
        return 100 / len(self.weeks)

    @property
    def most_usd(self) -> float:
        return max(0.01, *(week.cost_usd + week.practice_usd for week in self.weeks))

    @property
    def labelled(self) -> Sequence[Week]:
        return self.weeks[:: -(1 + len(self.weeks) // _MOST_LABELS)]

    def middle_of(self, week: Week) -> float:
        return round(self.width * (0.5 + (week.monday - self.weeks[0].monday) / _WEEK), 2)

    def place_of(self, milestone: Milestone) -> float:
        since = timedelta(seconds=milestone.time - _start_of(self.weeks[0].monday))
        return round(max(0, self.width * (since / _WEEK)), 2)


def _monday(time: float) -> date:
    day = datetime.fromtimestamp(max(time, 0), UTC).date()
    return day - timedelta(days=day.weekday())


def _start_of(day: date) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
