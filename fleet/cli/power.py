"""`fleet power`."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from fleet.cli._figures import figure, print_table
from fleet.errors import UserError


def command(
    experiment: Annotated[str, typer.Argument(help="A shipped experiment's name, or a file.")],
    effect: Annotated[
        float | None,
        typer.Option(min=-100, max=100, help="Between two levels, in standard deviations of puppets; 1 unless set."),
    ] = None,
    pilot: Annotated[Path | None, typer.Option(help="A run to take the effects and the noise from.")] = None,
    alpha: Annotated[float, typer.Option(min=0.001, max=0.5, help="The level of each test.")] = 0.05,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Simulate an experiment's power, its smallest p and the puppets that it needs."""
    from analysis.inference.power import WANTED, Planned, pilot_shifts, stated_shifts
    from fleet.experiment.arms import puppet_count
    from fleet.experiment.load import load_experiment
    from fleet.experiment.model import MAX_PUPPETS

    if pilot and effect is not None:
        raise UserError("give either --effect or --pilot, not both")
    if math.isnan(alpha + (effect or 0)):
        raise UserError("--effect and --alpha must be numbers")
    design = load_experiment(experiment)
    factors = {name: list(levels) for name, levels in design.factors.items()}
    tested = {name: levels for name, levels in factors.items() if len(levels) > 1}
    if not tested:
        raise UserError(f"{experiment}: has no factor with two levels, so there is nothing to test")
    shifts: dict[tuple[str | None, str], Any]
    if pilot:
        from fleet.tables import load_study

        study = load_study(pilot)
        shifts = {(m, name): s for name, levels in tested.items() for m, s in pilot_shifts(study, name, levels).items()}
        if not shifts:
            raise UserError(
                f"{pilot}: has no scores or node measures that vary between puppets at every level of "
                f"{' or '.join(tested)}; label its items, or state an --effect"
            )
    else:
        shifts = {(None, name): stated_shifts(1 if effect is None else effect, len(n)) for name, n in tested.items()}

    puppets = puppet_count(design)
    each = puppets // design.replicates
    planned = Planned(
        factors, design.tree.middle_paths + 2 if design.tree else 1, design.replicates, MAX_PUPPETS // each
    )
    tests = []
    for (measure, factor), means in shifts.items():
        found = planned.power(factor, means, alpha, seed)
        needed = found.replicates_needed and found.replicates_needed * each
        size = float(means.max() - means.min())
        tests.append({"measure": measure, "factor": factor, "effect": size, **vars(found), "puppets_needed": needed})
    if as_json:
        print(json.dumps({"puppets": puppets, "alpha": alpha, "wanted_power": WANTED, "tests": tests}))
        return
    print(f"{design.name}: {puppets} puppets, each test at the {alpha:g} level\n")
    print_table(["test", "effect (sd)", "power", "smallest p", f"puppets for {WANTED:.0%}"], map(_line, tests))
    if pilot:
        print("\nA small pilot tends to overstate effects: try a smaller --effect too.")


def _line(test: dict[str, Any]) -> list[str]:
    needed = f"{test['puppets_needed']} (replicates = {test['replicates_needed']})"
    return [
        ":".join(filter(None, [test["measure"], test["factor"]])),
        figure(test["effect"]),
        f"{test['power']:.0%}",
        figure(test["smallest_p"]),
        needed if test["puppets_needed"] else "more than a run can have",
    ]
