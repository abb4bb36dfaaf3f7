"""The conditions under which Python plays a model's trials."""

import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from oddsmith.model import set_order, set_unpacking, string_hashes
from oddsmith.model.drawing.quick import QuickTrials
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.routing import Routes, current_route
from oddsmith.model.model import Model
from oddsmith.model.numpy_use import NumpyUse
from oddsmith.model.patching import REBINDING
from oddsmith.model.stand_in_slots import replaced
from oddsmith.model.state.watch import Changed, Watch
from oddsmith.random.streams import needs_seed

# Threads take turns to load the user's code, and to play trials that write to its globals.
USERS_CODE = threading.RLock()

# NumPy's reports that become errors. Overflow to infinity in np.exp and the like is allowed.
_NUMPY_FAULT = re.compile(r"\w[\w ]* encountered in (scalar \w+|floor_divide|remainder|divmod)")


class _NumpyLog:
    def write(self, message: str) -> None:
        if wrong := _NUMPY_FAULT.search(message):
            advice = ". NumPy's numbers have a fixed size; int(x) gives one that grows."
            raise FloatingPointError(wrong[0] + advice * ("overflow" in message))


class TrialContext:
    """A model's inventory, redirected generators and watched state, as of the start of its run.

    Call `play` and `play_many` only inside `trial_conditions`.
    """

    def __init__(self, model: Model) -> None:
        self._analyse(model)
        is_sharing = self.watch.scratch or self.watch.tallies.names
        self.turn: AbstractContextManager[Any] = USERS_CODE if is_sharing else nullcontext()
        if is_sharing:
            with self.turn:  # again, as another thread may have been in the middle of a trial
                self._analyse(model)
        self.function = replaced(model.function, self.routes.stand_in)
        set_unpacking.watch(self.inventory.functions)
        self._takes_rng, self._params = model.takes_rng, model.params

    def _analyse(self, model: Model) -> None:
        self.inventory = NumpyUse(model)
        self.routes = Routes(self.inventory)
        with REBINDING.applied(self.routes.slots):  # the watch will only see them rebound
            self.watch = Watch(self.inventory)

    def play(self, rng: Rng) -> Any:
        """One trial's result."""
        with self._drawing_from(rng):
            return self.function(*[rng] * self._takes_rng, **self._params)

    def play_many(self, trials: QuickTrials, count: int, results: list[Any]) -> None:
        """Play `count` trials, appending each result at once so that a failure can be located."""
        function = partial(self.function, **self._params) if self._params else self.function
        start, new_rng = trials.start, trials.new_rng if self._takes_rng else None
        check = self.watch.check if self.watch.is_needed else None
        with self._drawing_from(trials.new_rng(), trials.address):
            for _ in range(count):
                start()
                result = function(new_rng()) if new_rng else function()
                if check:
                    check()
                results.append(result)

    def _drawing_from(self, rng: Rng, block: int = 0) -> AbstractContextManager[None]:
        route = current_route() if self.routes.is_needed else None
        return route.to(rng, block) if route else nullcontext()


def context_of(model: Model) -> TrialContext:
    return model.once(TrialContext)


@contextmanager
def trial_conditions(model: Model) -> Iterator[TrialContext]:
    """Set up the conditions for playing trials in this thread.

    Draws go to the trial's rng, sets have one order, and nothing may choose its own seed. NumPy's
    integers may not wrap around or divide by zero. Tallies are restored afterwards.
    """
    context = context_of(model)
    with context.turn, ExitStack() as stack:
        stack.callback(needs_seed.reset, needs_seed.set(True))
        stack.callback(context.watch.reset)
        stack.enter_context(np.errstate(over="log", divide="log", call=_NumpyLog()))
        if context.inventory.may_use_numpy:
            # Imported here, because other models need not load it.
            from oddsmith.model.overflow_patches import no_wrapping

            stack.enter_context(no_wrapping(context.inventory))
        if context.routes.is_needed:
            stack.enter_context(context.routes.applied())
        stack.enter_context(set_order.one_order(model.package, context.inventory.names))
        if "hash" in context.inventory.names:
            stack.enter_context(REBINDING.applied([string_hashes.GUARD]))
        try:
            yield context
            context.watch.end_batch()
        except Changed as change:
            raise context.watch.blame(change) from None
