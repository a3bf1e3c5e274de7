"""A sweep's folder: the list of its jobs, and what has become of each."""

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from simbouts import dataset
from simbouts.analysis.variables import BREAKDOWNS
from simbouts.analysis.verdicts import NO_BOUTS
from simbouts.errors import InputError
from simbouts.files import new_file
from simbouts.studies.running import COHORT_FILE
from simbouts.studies.sweep_plan import Job, Label, Plan, fingerprint, planned_fingerprint

MANIFEST, JOBS, ERROR_FILE = "sweep.json", "jobs", "error.txt"
DONE, INVALID, FAILED, MISSING = "done", "invalid", "failed", "missing"
MEASURE_DIMS = ("animal", "phase", *BREAKDOWNS.values())
_AUTO_FAMILIES = ("refractory", "lognormal")


@dataclass(frozen=True)
class Entry:
    """A job as the manifest lists it. Its results count only with one of its `fingerprints`."""

    labels: dict[str, Label]
    name: str
    fingerprints: list[str]
    shares_family: bool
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
    # Set if the stored fits have other limbs than the rest of the sweep.
    refit_with: str = ""
    other_settings: bool = False


def _entry(job: Job) -> Entry:
    if job.design is None:
        return Entry(job.labels, job.name, [], False, job.error)
    shares = job.design.config["analysis"].get("family", "auto") == "auto"
    families = (None, *_AUTO_FAMILIES) if shares else (None,)
    codes = [planned_fingerprint(job.design, family) for family in families]
    return Entry(job.labels, job.name, codes, shares, "")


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
    made_with = (json.loads(stored.attrs.get(k, "{}")) for k in ("config", "rules", "versions"))
    if fingerprint(*made_with) not in entry.fingerprints:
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


def family_totals(outcomes: Sequence[Outcome]) -> Mapping[str, float]:
    """Sum each family's BIC over the jobs, as one analysis of all their animals would."""
    stored = [
        o.stored
        for o in outcomes
        if o.entry.shares_family and o.stored is not None and not o.other_settings
    ]
    voters = [s for s in stored if ((s["fit_limbs"] > 0) & (s["verdict"] != NO_BOUTS)).any()]
    scores = [analysis_record(measures)["family_bic"] for measures in voters or stored]
    return {name: math.fsum(score[name] for score in scores) for name in _AUTO_FAMILIES}


def read_outcomes(folder: Path, manifest: Manifest) -> list[Outcome]:
    """Return what has become of each job. One that has other limbs than the rest is not done."""
    outcomes = [_outcome(folder, entry) for entry in manifest.entries]
    totals = family_totals(outcomes)
    family = min(totals, key=totals.__getitem__)

    def settled(outcome: Outcome) -> Outcome:
        if outcome.status != DONE or not outcome.entry.shares_family:
            return outcome
        assert outcome.stored is not None
        if analysis_record(outcome.stored)["chosen_family"] == family:
            return outcome
        why = f"it has yet to be fitted with {family} limbs, as the other jobs are"
        waiting = dataclasses.replace(outcome, status=MISSING, error=why, refit_with=family)
        return _not_done(job_folder(folder, outcome.entry), waiting)

    return [settled(outcome) for outcome in outcomes]
