"""How often the report's own functions err on simulated experiments: `python -m analysis.calibration`."""

from collections import defaultdict

import numpy as np

from analysis.calibration import designs, items, situations

MOST_ALARMS, LEAST_COVERAGE, WIDEST = 0.065, 0.93, 0.25
SCENARIOS = designs.SCENARIOS | situations.SCENARIOS | items.SCENARIOS
_SLOW = ("trees, no effect", "semantics", "shop, no effect, rough", "shop, shift", "lists", "each day")


def experiments_for(scenario: str, most: int) -> int:
    """Slow rows take half as many, and those of labels a quarter."""
    return max(1, most // (4 if scenario.startswith("labels") else 2 if any(s in scenario for s in _SLOW) else 1))


def rates(scenario: str, experiments: int, seed: int = 0) -> dict[tuple[str, str], float]:
    """By test and event, the mean over the experiments; of "widest", the greatest."""
    rng, outcomes = np.random.default_rng(seed), defaultdict(list)
    for _ in range(experiments):
        for test, event, value in SCENARIOS[scenario](rng):
            outcomes[test, event].append(value)
    return {key: float(max(values) if key[1] == "widest" else np.mean(values)) for key, values in outcomes.items()}


def fails(test: str, event: str, value: float, slack: float = 0) -> bool:
    """Whether a figure is past its limit. Methods that are shown only for comparison have none."""
    past = {"false alarm": value > MOST_ALARMS + slack, "covers": value < LEAST_COVERAGE - slack}
    past |= {"widest": value > WIDEST, "exact": value < 1}
    return past.get(event, False) and not test.startswith(("published", "not used"))
