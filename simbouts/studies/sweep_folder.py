"""A sweep's folder: the list of its jobs, and what has become of each."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xarray as xr

from simbouts import dataset
from simbouts.analysis import family_choice, settings
from simbouts.analysis.family_choice import Votes
from simbouts.analysis.options import FAMILY_KEYS
from simbouts.analysis.variables import BREAKDOWNS
from simbouts.errors import InputError
from simbouts.files import new_file
from simbouts.studies.running import COHORT_FILE
from simbouts.studies.sweep_plan import Job, Label, Plan, fingerprint, planned_fingerprint

MANIFEST, JOBS, ERROR_FILE = "sweep.json", "jobs", "error.txt"
DONE, INVALID, FAILED, MISSING = "done", "invalid", "failed", "missing"
MEASURE_DIMS = ("animal", "phase", *BREAKDOWNS.values())


@dataclass(frozen=True)
class Entry:
    """A job as the manifest lists it. Its results count only with its `fingerprint`."""

    labels: dict[str, Label]
    name: str
    fingerprint: str
    shared: list[str]  # the settings of family that the sweep as a whole decides
    error: str


@dataclass(frozen=True)
class Manifest:
    axes: dict[str, list[Label]]
    seed: int
    entries: list[Entry]


@dataclass(frozen=True)
class Outcome:
    """`stored` is whatever the job's folder holds, which counts only if the status is done."""

    entry: Entry
    status: str
    error: str = ""
    stored: xr.Dataset | None = None
    # The families to fit, if the stored fits have other limbs than the rest of the sweep.
    refit_with: dict[str, str] = field(default_factory=dict)
    other_settings: bool = False


def _entry(job: Job) -> Entry:
    if job.design is None:
        return Entry(job.labels, job.name, "", [], job.error)
    chosen = settings(job.design.config["analysis"])
    shared = [key for way, key in FAMILY_KEYS.items() if chosen.for_breakdown(way).family == "auto"]
    return Entry(job.labels, job.name, planned_fingerprint(job.design, shared), shared, "")


def manifest_of(plan: Plan, seed: int) -> Manifest:
    seeds = {job.design.seed for job in plan.jobs if job.design}
    shared = seeds.pop() if len(seeds) == 1 else seed
    return Manifest(plan.axes, shared, [_entry(job) for job in plan.jobs])


def write_manifest(manifest: Manifest, folder: Path) -> None:
    with new_file(folder / MANIFEST, overwrite=True) as partial:
        partial.write_text(json.dumps(dataclasses.asdict(manifest), indent=1), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} has no {MANIFEST}. Give the folder that 'simbouts run -m' wrote."
        )
    try:
        content = json.loads(path.read_bytes())
        entries = [Entry(**entry) for entry in content["entries"]]
        return Manifest(content["axes"], content["seed"], entries)
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is damaged. Delete it, and run the sweep again with its seed."
        ) from None


def job_folder(folder: Path, entry: Entry) -> Path:
    return folder / JOBS / entry.name


def _stored_measures(path: Path) -> xr.Dataset:
    with dataset.load(path) as ds:
        dims = set(MEASURE_DIMS)
        names = [n for n, v in ds.data_vars.items() if "animal" in v.dims and set(v.dims) <= dims]
        return ds[names].load()


def _outcome(folder: Path, entry: Entry) -> Outcome:
    if entry.error:
        return Outcome(entry, INVALID, entry.error)
    own = job_folder(folder, entry)
    if not (own / COHORT_FILE).exists():
        return _not_done(own, Outcome(entry, MISSING, "it has not finished"))
    try:
        stored = _stored_measures(own / COHORT_FILE)
    except InputError as error:
        return _not_done(own, Outcome(entry, MISSING, str(error), other_settings=True))
    config, rules, versions = (
        json.loads(stored.attrs.get(name, "{}")) for name in ("config", "rules", "versions")
    )
    if fingerprint(config, rules, versions, entry.shared) != entry.fingerprint:
        why = "it was made with other settings"
        return _not_done(own, Outcome(entry, MISSING, why, stored, other_settings=True))
    return Outcome(entry, DONE, stored=stored)


def _not_done(own: Path, outcome: Outcome) -> Outcome:
    if not (own / ERROR_FILE).is_file():
        return outcome
    cause = (own / ERROR_FILE).read_text(encoding="utf-8").partition("\n")[0]
    return dataclasses.replace(outcome, status=FAILED, error=cause)


def analysis_record(stored: xr.Dataset) -> dict[str, Any]:
    return json.loads(stored.attrs["analysis"])


def shared_choices(outcomes: Sequence[Outcome]) -> dict[str, tuple[str, Votes]]:
    """Return each shared setting's family and votes, as one analysis of all the animals would."""
    current = [
        (o.entry.shared, analysis_record(o.stored))
        for o in outcomes
        if o.stored is not None and not o.other_settings
    ]
    choices = {}
    for key in FAMILY_KEYS.values():
        if records := [made for shared, made in current if key in shared and key in made["votes"]]:
            # Should the margins themselves be swept, the first job's decide.
            margins = {name: records[0][name] for name in ("min_bic_gain", "lognormal_margin")}
            chosen = settings(margins, family="auto")
            votes = family_choice.pooled([Votes(**made["votes"][key]) for made in records], chosen)
            choices[key] = family_choice.winner(votes, chosen), votes
    return choices


def read_outcomes(folder: Path, manifest: Manifest) -> list[Outcome]:
    """Return what has become of each job. One that has other limbs than the rest is not done."""
    outcomes = [_outcome(folder, entry) for entry in manifest.entries]
    families = {key: family for key, (family, _) in shared_choices(outcomes).items()}

    def settled(outcome: Outcome) -> Outcome:
        if outcome.status != DONE:
            return outcome
        assert outcome.stored is not None
        made = analysis_record(outcome.stored)
        own = {key: families[key] for key in outcome.entry.shared if key in made["votes"]}
        wrong = [family for key, family in own.items() if made[f"chosen_{key}"] != family]
        if not wrong:
            return outcome
        why = f"it has yet to be fitted with {wrong[0]} limbs, as the other jobs are"
        waiting = dataclasses.replace(outcome, status=MISSING, error=why, refit_with=own)
        return _not_done(job_folder(folder, outcome.entry), waiting)

    return [settled(outcome) for outcome in outcomes]
