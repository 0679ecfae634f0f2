"""The measures that an experiment has, as the analysis takes them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from analysis.inference.declared import MAX_PAIRED
from analysis.measures import definition
from analysis.papers.measures import MARKETPLACE, TREES, founding
from fleet.experiment.arms import arms_of, puppet_count
from fleet.experiment.fields import class_named, joined_columns
from fleet.experiment.measure_words import method_of, pages_words, title_of
from fleet.experiment.measures import Change, Measure
from fleet.experiment.model import PAPER_CODEBOOK, Experiment
from fleet.experiment.phases import acts
from fleet.experiment.treatment import Treating, phase_names, phases_around_treatment, placed_steps, treating, value_for
from fleet.sites import Site

_UNITS = {"share": definition.SHARE, "overlap": definition.SHARE, "entropy": "bits"}
_NO_LAST_DAY = 10**6


def observations_of(experiment: Experiment) -> list[str]:
    """The names under which pages are recorded."""
    names = ["search", *["home"] * experiment.search.home] if experiment.search else []
    return list(
        dict.fromkeys(
            [*names, *["node"] * bool(experiment.tree), *filter(None, (act.record for act in acts(experiment.phases)))]
        )
    )


def phases_recording(experiment: Experiment, record: str) -> list[str]:
    return list({step.phase: 0 for step in placed_steps(experiment) if step.act.record == record})


def with_baseline(experiment: Experiment, site: Site | None) -> list[str]:
    """The observations that have pages from before the treatment."""
    if experiment.search and experiment.search.baseline_days:
        return observations_of(experiment)
    first = treating(experiment, site)[:1] if site else []
    return [of for of in observations_of(experiment) if first and phases_around_treatment(experiment, of, first[0])[0]]


def uses_codebook(experiment: Experiment, site: Site | None) -> bool:
    """Whether the design itself says that items are to be labelled."""
    if not experiment.phases or experiment.codebook != PAPER_CODEBOOK or experiment.files.labels:
        return True
    return any(is_of_labels(measure, experiment, site) for measure in experiment.measures.values())


def is_of_labels(measure: Measure, experiment: Experiment, site: Site | None) -> bool:
    """A field that is called "score" comes before the codebook's."""
    own = {*joined_columns(experiment, site), *(site.item_fields if site else ())}
    scored = "score" in (measure.mean, measure.rank_weighted) and "score" not in own
    return scored or isinstance(measure.share, tuple) or measure.entropy == "label"


def written_measures(experiment: Experiment, site: Site | None) -> dict[str, Measure]:
    """Those of the file or, if it has none, those that suit its site and codebook."""
    observations = observations_of(experiment)
    if experiment.measures:
        return {
            name: each.model_copy(update={"of": each.of or observations[0]})
            for name, each in experiment.measures.items()
        }
    return {
        f"{of}{ending}": Measure.model_validate({"of": of, **keys})
        for of in observations
        for ending, keys in _usual(experiment, site)
    }


def _usual(experiment: Experiment, site: Site | None) -> Iterator[tuple[str, dict[str, Any]]]:
    scores = {each.score for each in experiment.codebook} - {None}
    if len(scores) < 2:
        # Of two classes, one's share says all.
        classes = experiment.codebook[:1] if len(experiment.codebook) == 2 else experiment.codebook
        yield from ((f"_{each.code}", {"share": each.code}) for each in classes)
    if not (experiment.phases and site):
        return
    if len(scores) > 1:
        yield "", {"rank_weighted": "score"}
    if "price" in site.item_fields:
        yield "_price", {"mean": "price"}
        yield "_sponsored", {"share": "sponsored"}
    if "channel" in site.item_fields:
        yield "_entropy", {"entropy": "channel"}
    if puppet_count(experiment) <= MAX_PAIRED:
        yield "_lists", {"similarity": "items"}


def measures_of(experiment: Experiment, site: Site | None, imported: bool = False) -> tuple[definition.Measure, ...]:
    origins = [MARKETPLACE] * bool(experiment.search or imported) + [TREES] * bool(experiment.tree or imported)
    found = list(founding(*origins, misinformation=experiment.codebook == PAPER_CODEBOOK))
    steps = treating(experiment, site) if site else []
    for name, written in written_measures(experiment, site).items():
        found += _by_phase(_defined(name, written, experiment, site), experiment, steps)
    return tuple(found)


def rule_column(name: str, key: str) -> str:
    """The column of a study's items or pages that says which meet a rule of the measure."""
    return f"{name}:{key}"


def asked_top(experiment: Experiment, site: Site | None, record: str) -> int | None:
    """How long a list every step that records such pages waits for. What comes after that is there by chance."""
    if not (experiment.phases and site):
        return experiment.search.top if experiment.search else experiment.tree.width if experiment.tree else None
    tops, arms = [], arms_of(experiment)
    for act in (act for act in acts(experiment.phases) if act.record == record):
        for arm in arms:
            action = site.actions.get(str(value_for(act.do, arm)))
            for key in {"top", "width"}.intersection(action.arguments if action else ()):
                tops.append(str(value_for(act.arguments.get(key, action and action.arguments[key].default), arm)))
    return min((int(top) for top in tops if top.isdecimal()), default=None)


def _display_name(experiment: Experiment, name: str) -> str:
    return experiment.analysis.names.get(name, name.replace("_", " "))


def _defined(name: str, written: Measure, experiment: Experiment, site: Site | None) -> definition.Measure:
    of, names = str(written.of), experiment.analysis.names
    shown = partial(_display_name, experiment)
    value, labelled = getattr(written, written.reducer), is_of_labels(written, experiment, site)
    classes = [found for each in value if (found := class_named(each, experiment))] if isinstance(value, tuple) else []
    asked = {field for rule in written.item_rules.values() for field in rule}
    cards: Literal["organic", "as_shown", "all"] | None
    cards = "all" if "kind" in asked else "as_shown" if "sponsored" in asked else None
    arms = {*experiment.controls, *(level for levels in experiment.factors.values() for level in levels)}
    other = "the phase " * (written.overlap not in arms) + f"“{shown(written.overlap or '')}”"
    top, meanings = written.top or asked_top(experiment, site, of), [each.meaning for each in classes]
    return definition.Measure(
        name,
        of,
        written.reducer,
        written.title or title_of(written, pages_words(of, names.get(of)), meanings, other, shown),
        field="" if labelled else written.mean or written.rank_weighted or written.entropy or written.similarity or "",
        labelled=labelled,
        classes=tuple(each.code for each in classes),
        rule=rule_column(name, written.reducer) if written.rank_of or isinstance(value, dict) else "",
        reference=written.overlap if written.overlap and written.overlap in arms else "",
        earlier=written.overlap if written.overlap and written.overlap not in arms else "",
        change=(written.change.start, written.change.to) if isinstance(written.change, Change) else written.change,
        unit=written.unit or _UNITS.get(written.reducer, ""),
        method=method_of(written, meanings, other, top, cards or experiment.analysis.adverts),
        top=top,
        cards=cards,
        under=written.under,
        where=rule_column(name, "where") if written.where else "",
        same_items=written.same_items,
        equal_length=written.entropy is not None,
        phases=written.phase,
        days=written.days,
        when=rule_column(name, "when") if written.when else "",
        with_baseline=bool(written.days) or isinstance(written.change, Change),
    )


def _by_phase(measure: definition.Measure, experiment: Experiment, steps: list[Treating]) -> list[definition.Measure]:
    """A wash-out is not averaged with the treatment: unless the file says which pages, each is a measure of its own."""

    def part(name: str, when: str, **pages: Any) -> definition.Measure:
        method = f"{measure.method} It is of the pages {when}."
        return replace(measure, name=name, title=f"{measure.title} {when}", method=method, **pages)

    def of_phase(name: str, phase: str) -> definition.Measure:
        return part(name, f"in the phase “{_display_name(experiment, phase)}”", phases=(phase,))

    recording, order = phases_recording(experiment, measure.of), phase_names(experiment)
    after = phases_around_treatment(experiment, measure.of, steps[0])[1] if steps else recording
    if measure.with_baseline or not experiment.phases:
        return [measure]
    if measure.phases or not after:
        return [replace(measure, with_baseline=not (after and set(measure.phases) <= set(after)))]
    if measure.earlier in order:
        after = [phase for phase in after if order.index(phase) > order.index(measure.earlier)]
        measure = replace(measure, phases=tuple(after))
    if not steps:
        return [measure, *(of_phase(f"{measure.name}.{phase}", phase) for phase in after if after[1:])]
    later = [of_phase(f"{measure.name}.{phase}", phase) for phase in after[1:]]
    ends = [last for step in steps if [step.step.phase] == after[:1] for _, last in step.days.values()]
    if not ends or None in ends:
        return [of_phase(measure.name, after[0]) if later else measure, *later]
    last, first = max(filter(None, ends)), tuple(after[:1])
    return [
        part(measure.name, f"up to day {last}", phases=first, days=(1, last)),
        part(f"{measure.name}.later", f"after day {last}", phases=first, days=(last + 1, _NO_LAST_DAY)),
        *later,
    ]
