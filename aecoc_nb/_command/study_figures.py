"""The figures of the report that `aecoc reproduce` writes."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aecoc_nb._study import findings
from aecoc_nb._study.models import OUR_CLASSIFIERS, PROJECTION_NAMES
from aecoc_nb._study.published import TABLE_METHODS, draw_critical_difference


def draw_rank_tests(comparisons: dict[str, pd.DataFrame], is_paper: bool) -> Figure:
    """Draw a critical-difference diagram for each of two tables of scores."""
    figure = Figure(figsize=(7, 4.2) if is_paper else (10, 7), layout="constrained")
    for ax, (name, scores) in zip(figure.subplots(2), comparisons.items(), strict=True):
        draw_critical_difference(ax, scores, f"{name}, rerun" if is_paper else name)
    return figure


def draw_agreement(folds: pd.DataFrame) -> Figure:
    """Plot each method's rerun accuracy minus its published accuracy, a dot for each data set."""
    table = findings.summarise_trials(folds).dropna(subset="published_accuracy")
    figure = Figure(figsize=(7, 3), layout="constrained")
    ax = figure.subplots()
    ax.axvline(0, color="0.6", lw=1)
    ax.scatter(table.accuracy - table.published_accuracy, table.method, s=22, alpha=0.55, lw=0)
    ax.set(xlabel="accuracy here minus published accuracy (a dot for each set)")
    ax.invert_yaxis()
    return figure


def draw_figure_1(folds: pd.DataFrame) -> Figure:
    """Redraw the paper's Figure 1: the accuracy of SDAE, MTRL and AECOC, with error bars."""
    means = findings.pivot_scores(folds, TABLE_METHODS["figure1"])
    deviations = findings.pivot_scores(folds, TABLE_METHODS["figure1"], statistic="std")
    ticks = np.arange(len(means))
    figure = Figure(figsize=(6, 2.6), layout="constrained")
    ax = figure.subplots()
    for shift, method in zip([-0.15, 0, 0.15], means, strict=True):
        ax.errorbar(ticks + shift, means[method], deviations[method], fmt="o", label=method)
    ax.set(xticks=ticks, xticklabels=means.index, xlim=(-0.5, len(means) - 0.5), ylabel="accuracy")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def draw_peer_comparison(folds: pd.DataFrame) -> Figure:
    """Plot each classifier's mean accuracy, log loss and training time, in three panels."""
    table = findings.compare_peers(folds).iloc[::-1]
    colours = np.where(table.index.isin(list(OUR_CLASSIFIERS)), "C0", "0.45")
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    axes = figure.subplots(1, 3, sharey=True)
    for ax, column in zip(axes, ["accuracy", "log loss", "tune + fit, s"], strict=True):
        ax.scatter(table[column], table.index, c=colours, zorder=2)
        ax.set_xlabel(column)
        ax.grid(axis="y", color="0.9")
    axes[-1].set_xscale("log")
    axes[-1].xaxis.get_major_locator().set_params(subs=(1, 3))
    axes[-1].xaxis.set_major_formatter("{x:g}")
    axes[-1].minorticks_off()
    figure.suptitle("Means over the sets: this package in blue, its peers in grey", fontsize=10)
    return figure


def draw_accuracy_by_dimension(folds: pd.DataFrame) -> Figure:
    """Plot each projection's accuracy against its dimension, in a panel for each data set."""
    groups = folds[folds.experiment == "dimension"].groupby("dataset", sort=False)
    n_columns = min(groups.ngroups, 6)
    n_rows = ceil(groups.ngroups / n_columns)
    figure = Figure(figsize=(max(1.65 * n_columns, 5), 0.8 + 1.6 * n_rows), layout="constrained")
    for position, (name, trials) in enumerate(groups, 1):
        ax = figure.add_subplot(n_rows, n_columns, position)
        curves = trials.pivot_table("accuracy", "d", "method").reindex(columns=PROJECTION_NAMES)
        lines = ax.plot(curves, marker=".")
        for aecoc_line in lines[:2]:
            aecoc_line.set(zorder=3, lw=2)
        ax.set_xscale("log")
        ax.set_xticks(curves.index, curves.index)
        ax.minorticks_off()
        ax.tick_params(labelsize=8)
        ax.set_title(name, fontsize=10)
    figure.legend(lines, list(curves), loc="outside upper center", ncols=len(lines), frameon=False)
    figure.supxlabel("dimensions d", fontsize=10)
    figure.supylabel("accuracy of 5-NN", fontsize=10)
    return figure


def draw_figures(folds: pd.DataFrame) -> dict[str, Figure]:
    """Draw every figure that a run has the results for, and return them by file name."""
    figures = {}
    is_paper = findings.is_paper_run(folds)
    comparisons = findings.select_comparisons(folds)
    if len(comparisons) == 2:
        figures["ranks"] = draw_rank_tests(comparisons, is_paper)
    if is_paper and findings.summarise_trials(folds).published_accuracy.count():
        figures["agreement"] = draw_agreement(folds)
    if len(findings.pivot_scores(folds, [*TABLE_METHODS["table4"], "dual MTRL"], "fit_seconds")):
        figures["figure1"] = draw_figure_1(folds)
    if not is_paper and len(findings.pivot_peer_scores(folds)):
        figures["cost"] = draw_peer_comparison(folds)
    if len(findings.compare_dimensions(folds)):
        figures["dimensions"] = draw_accuracy_by_dimension(folds)
    return figures
