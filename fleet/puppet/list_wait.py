"""Judges, from one look at a page after another, whether its list is complete. Pure.

A page with no request, timer or work left cannot change, and is judged at once. One that never rests is given quiet
time, of which only the pauses between looks count: each look waits its turn in the page, however starved that is.
"""

from collections.abc import Sequence

from fleet.page import Ending, Shown
from fleet.puppet.activity import Activity, Request
from fleet.puppet.list_requests import ListRequests

LOOKS_AT_REST = 3
"""A look is not one instant, so work that is being handed from thread to thread could slip past a single one."""
QUIET_S = 5.0
STREAM_QUIET_S = 10.0
LONGEST_QUIET_S = 15.0
"""Also the longest timer that is taken to have to do with the list."""
GIVE_UP_S = 30.0
RUNNING_SHARE = 0.25
"""How much a pause counts if the page's main thread was at work, which may be on the list or on an animation."""


class ListWait:
    def __init__(self, wanted: int | None, fed_by: str | None = None, background: Sequence[str] = ()) -> None:
        self._wanted, self._requests = wanted, ListRequests(fed_by, background)
        self._shown, self._document = Shown(), 0
        self.quiet_s = 0.0
        self._head_unchanged_s = self._patience_s = 0.0
        self._at_rest = self._at_leisure = self._unasked = 0
        self._settled_once = self._clicked = False
        self._first: str | None = None
        self._length_at_top: int | None = None
        self._failure: Request | None = None

    def see(self, shown: Shown | None, activity: Activity | None, paused_s: float) -> Ending | None:
        """The ending, if the list were to be left as it is."""
        if shown is None or activity is None:
            self.quiet_s = self._at_rest = self._at_leisure = 0
            return None
        self._count(shown, activity, paused_s)
        if self._first is not None and self._first not in shown.ids and not shown.loading:
            return Ending.ITEMS_REMOVED
        if not self._settled():
            return self.give_up() if self._head_unchanged_s >= GIVE_UP_S else None
        self._settled_once = True
        self._failure = self._requests.failure(self._short)
        if self._failure:
            return Ending.REQUEST_FAILED
        return Ending.LENGTH if self._full else Ending.END_SIGN if shown.ended else Ending.SETTLED

    def give_up(self) -> Ending:
        if self._requests.in_flight:
            return Ending.REQUEST_IN_FLIGHT
        stalled = self._shown.loading or self._head_unchanged_s >= LONGEST_QUIET_S
        return Ending.STILL_LOADING if stalled else Ending.STILL_CHANGING

    @property
    def wants_more(self) -> bool:
        """Not before the page has come to rest once: a stale card that goes would look like one lost to scrolling."""
        stalled = self._shown.loading and (self.quiet_s >= QUIET_S or self._at_rest >= LOOKS_AT_REST)
        ready = self._settled_once or stalled or self._length_at_top is not None
        intact = self._first is None or self._first in self._shown.ids
        return ready and intact and self._short and not self._requests.awaited

    @property
    def may_click(self) -> bool:
        """Once for each change of the list."""
        return not self._clicked

    @property
    def grown(self) -> bool:
        """Since scrolling began, or last went back."""
        return self._length_at_top is not None and len(self._shown.ids) > self._length_at_top

    def scrolled(self, *, back: bool = False) -> None:
        if back or self._length_at_top is None:
            self._length_at_top = len(self._shown.ids)
        self.quiet_s = self._head_unchanged_s = self._at_rest = 0
        self._requests.more_asked()
        if self._first is None:
            self._first = next(iter(self._shown.ids), None)

    def clicked(self) -> None:
        self.scrolled()
        self._clicked = True

    def facts(self, ending: Ending) -> dict[str, object]:
        """For the notes: the list's length, and the request that is to blame."""
        awaited = next(iter(self._requests.in_flight), None)
        blamed = {Ending.REQUEST_FAILED: self._failure, Ending.REQUEST_IN_FLIGHT: awaited}.get(ending)
        blame = {"request": blamed.line.partition("?")[0], "status": blamed.status} if blamed else {}
        return {"items": len(self._shown.ids), **blame}

    @property
    def _full(self) -> bool:
        return self._wanted is not None and len(self._shown.ids) >= self._wanted

    @property
    def _short(self) -> bool:
        return not self._full and not self._shown.ended

    def _count(self, shown: Shown, activity: Activity, paused_s: float) -> None:
        news = self._requests.update(activity.requests)
        changed = (shown, activity.document) != (self._shown, self._document)
        timers_s = [delay for delay in activity.timers_s if delay <= LONGEST_QUIET_S]
        if changed:
            self._requests.list_changed()
            self._clicked = self._clicked and shown.ids == self._shown.ids
            # A list that has paused before may pause again, and for longer.
            self._patience_s = max(self._patience_s, 2 * self.quiet_s if self._shown.ids else 0)
        if shown.ids[: self._wanted] != self._shown.ids[: self._wanted] or activity.document != self._document:
            self._head_unchanged_s = 0
        self._shown, self._document = shown, activity.document
        self._patience_s = max([self._patience_s, *(delay + 1 for delay in timers_s)])

        paused_s *= RUNNING_SHARE if activity.running or activity.working else 1
        self._head_unchanged_s += paused_s
        if changed or news or self._requests.awaited:
            self.quiet_s = 0
        elif not activity.working:
            self.quiet_s += paused_s
        self._at_leisure = 0 if activity.working else self._at_leisure + 1
        self._unasked = 0 if self._requests.in_flight else self._unasked + 1
        alive = activity.working or activity.running or activity.stirring or timers_s
        resting = not (changed or news or alive or self._requests.any_open or self._requests.streaming)
        self._at_rest = self._at_rest + 1 if resting else 0

    def _settled(self) -> bool:
        shown, requests = self._shown, self._requests
        if shown.loading:
            return False
        if self._at_rest >= LOOKS_AT_REST:
            return True
        least_s = STREAM_QUIET_S if requests.streaming and self._short else QUIET_S
        quiet_s = min(max(least_s, self._patience_s), LONGEST_QUIET_S) if shown.ids or shown.ended else LONGEST_QUIET_S
        # What looks like a poll may still bring items, as where one address answers every question.
        answered = self._unasked > 1 or not self._short
        if self.quiet_s >= quiet_s and self._at_leisure >= LOOKS_AT_REST and answered:
            return True
        # A list that is long enough, or says that it ends, need not outlast all else that the page does.
        unanswered = any(requests.feeds(request) and request.status is None for request in requests.awaited)
        return not self._short and not unanswered and self._head_unchanged_s >= LONGEST_QUIET_S
