"""Monitoring: every sample read against the patient's tree, down to the faintest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cohort.methods.monitoring.alerts import Alert, alerts
from cohort.methods.monitoring.detection import Detection, Sites, detect, hot_sites
from cohort.methods.monitoring.events import Event, Growth, events, growth
from cohort.methods.prevalence import background_vaf, prevalence
from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads
from cohort.model.settings import Settings
from cohort.model.tree import NORMAL, Tree

_RUN_CV_GIVEN, _RUN_CV_LEARNED = 0.1, 0.5
_LEAST_GIVEN, _LEAST_LEARNED = 1e-7, 2e-4  # background VAFs
_PLENTY, _TRACE = 0.2, 0.02  # prevalences


@dataclass(frozen=True)
class Course:
    """Clones are numbered as in the tree."""

    tumor: Detection
    clones: Detection
    hot: Bools
    """Variants by samples."""
    looks_swapped: Bools
    events: list[Event]
    growth: list[Growth]
    alerts: list[Alert]


def follow(
    reads: Reads,
    clones: Ints,
    tree: Tree,
    days: Floats,
    materials: Sequence[str | None],
    settings: Settings,
) -> Course:
    """`clones` gives each variant's node in the tree."""
    vaf = reads.vaf_or_half_ccf()
    scale = prevalence(replace(reads, ccf=np.broadcast_to(np.nan, vaf.shape)), clones)
    groups = scale.members(clones)
    cluster_vaf = np.stack([arrays.mean(vaf[group]) for group in groups])
    learned = background_vaf(cluster_vaf, cluster_vaf >= settings.min_cluster_vaf, reads.error_rate)
    is_given = ~np.isnan(reads.error_rate)
    rows, hot = np.concatenate(groups), np.zeros(vaf.shape, dtype=bool)
    depth = np.where(np.isnan(vaf), 0, reads.depth_or_assumed())[rows]
    sites = Sites(
        clones[rows],
        np.nan_to_num(vaf[rows]) * depth,
        depth,
        scale.per_vaf[rows],
        np.maximum(learned, np.where(is_given, _LEAST_GIVEN, _LEAST_LEARNED)),
        np.where(is_given, _RUN_CV_GIVEN, _RUN_CV_LEARNED),
    )
    hot[rows] = hot_sites(sites)
    each = _with_ancestors(detect(sites.without(hot[rows]), settings.alpha), tree)
    tumor = _burden(each, tree)
    swapped, happened = _looks_swapped(each), list(events(each, tumor, days, materials))
    return Course(
        tumor=tumor,
        clones=each,
        hot=hot,
        looks_swapped=swapped,
        events=happened,
        growth=list(growth(each, days, materials, settings.alpha)),
        alerts=list(alerts(tumor, each, happened, swapped, days, materials)),
    )


def _with_ancestors(clones: Detection, tree: Tree) -> Detection:
    """A clone well above its limit is in cells that carry its ancestors' variants too."""
    is_plain = clones.detected & (clones.low > clones.limit)
    for node in reversed(tree.preorder()):
        if tree.parents[node] != NORMAL:
            is_plain[tree.parents[node]] |= is_plain[node]
    return replace(clones, detected=clones.detected | is_plain & ~np.isnan(clones.prevalence))


def _burden(clones: Detection, tree: Tree) -> Detection:
    """The sum of the origins. Where one was not measured, its measured descendants stand in."""
    measured = ~np.isnan(clones.prevalence)
    is_open, tops = {NORMAL: np.ones(measured.shape[1], dtype=bool)}, np.zeros_like(measured)
    for node in tree.preorder():
        above = is_open[tree.parents[node]]
        tops[node], is_open[node] = above & measured[node], above & ~measured[node]

    def total(values: Floats, power: int = 1) -> Floats:
        summed = np.sum(np.abs(values) ** power, axis=0, where=tops) ** (1 / power)
        return np.where(tops.any(axis=0), summed, np.nan)

    level = total(clones.prevalence)
    down, up = (total(end - clones.prevalence, 2) for end in (clones.low, clones.high))
    limit = np.where(tops.any(axis=0), np.max(clones.limit, axis=0, where=tops, initial=0), np.nan)
    ends = (level - down).clip(0, 1), (level + up).clip(0, 1)
    return Detection(
        np.logical_or.reduce(clones.detected & tops),
        level.clip(0, 1),
        total(clones.variance),
        *ends,
        limit,
    )


def _looks_swapped(clones: Detection) -> Bools:
    """Plenty of tumor of its own, none that another sample has, and none of theirs."""
    present = clones.detected & (clones.prevalence > _TRACE)
    elsewhere = present.sum(axis=1, keepdims=True) > present
    lacks_theirs = (elsewhere & (clones.high < _TRACE)).any(axis=0)
    return (clones.low > _PLENTY).any(axis=0) & lacks_theirs & ~(present & elsewhere).any(axis=0)
