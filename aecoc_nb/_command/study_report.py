"""The tables, the figures and the text of the report that `aecoc reproduce` writes."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from textwrap import TextWrapper

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aecoc_nb._study import findings
from aecoc_nb._study import published as paper
from aecoc_nb._study.models import OUR_CLASSIFIERS, PROJECTION_NAMES

# A run writes these only if its results allow, so an earlier run's must be removed.
OPTIONAL_FILES = "ranks.csv ranks.png agreement.png figure1.png cost.png dimensions.png"
TIMED_METHODS = [*paper.TABLE_METHODS["table4"], "dual MTRL"]


def wrap_lines(*lines: str) -> str:
    """Wrap each line to 100 columns with a hanging indent, and join them into one string."""
    wrapper = TextWrapper(100, subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))


def format_beside_published(rerun: pd.DataFrame, printed: pd.DataFrame) -> pd.DataFrame:
    """Format a table of results as text, with any published figure in brackets after each."""
    brackets = printed.reindex_like(rerun).map(lambda v: "" if np.isnan(v) else f" ({v:.4f})")
    return rerun.map("{:.4f}".format) + brackets


def format_accuracy_table(folds: pd.DataFrame, table: str) -> pd.DataFrame:
    """Format the accuracies of the paper's Table 2 or 3, rerun, beside the published ones.

    Two last rows give the means and the mean ranks, over those of the paper's data sets that ran.
    """
    rerun = findings.pivot_scores(folds, paper.TABLE_METHODS[table])
    printed = paper.load_published_accuracy(table)
    shared = rerun.index.intersection(printed.index)
    has_all_datasets = len(shared) == len(printed)
    if len(shared):
        for scores in (rerun, printed):
            scores.loc["mean"] = scores.loc[shared].mean()
            scores.loc["mean rank"] = paper.rank_methods(scores.loc[shared]).mean()
    if has_all_datasets:
        printed.loc["mean rank"] = paper.MEAN_RANKS[table]
    cells = format_beside_published(rerun, printed)
    if len(cells) > len(shared) + 2:  # some data sets are not the paper's
        cells = cells.rename(index={"mean": "mean, paper's", "mean rank": "rank, paper's"})
    return cells


def format_deviation_table(folds: pd.DataFrame, table: str) -> pd.DataFrame:
    """Format the standard deviations of the paper's Table 2 or 3, rerun, beside the published."""
    deviations = findings.pivot_scores(folds, paper.TABLE_METHODS[table], statistic="std")
    return format_beside_published(deviations, paper.load_published_accuracy(table, "std"))


def format_time_table(folds: pd.DataFrame) -> pd.DataFrame:
    """Format the training times of the paper's Table 4, rerun, beside the published ones."""
    seconds = findings.pivot_scores(folds, TIMED_METHODS, "fit_seconds")
    return format_beside_published(seconds, paper.TRAINING_TIMES)


def iter_tables(folds: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the title and the contents of each table in the study's printed report."""
    if findings.is_paper_run(folds):
        for table, title in {"table2": "Table 2. ECOC", "table3": "Table 3. Projections"}.items():
            yield f"{title}: accuracy here (published)", format_accuracy_table(folds, table)
            deviations = format_deviation_table(folds, table)
            yield f"{title}: standard deviation here (published)", deviations
        figure_1 = findings.pivot_scores(folds, paper.TABLE_METHODS["figure1"]).round(4)
        yield "Figure 1. Accuracy here; the paper prints no values", figure_1
        yield "Table 4. Seconds for one fit here (published)", format_time_table(folds)
        yield "Other readings of the methods: mean accuracy", findings.compare_variants(folds)
        controls = findings.compare_subspaces(folds)
        yield "Controls: mean accuracy of the same learners in each subspace", controls
    else:
        yield "Accuracy", findings.pivot_peer_scores(folds).round(4).T
        yield "Log loss", findings.pivot_peer_scores(folds, "log_loss").round(3).T
        yield "Means over the sets", findings.compare_peers(folds).dropna()
        by_dimension = findings.compare_dimensions(folds)
        yield "Accuracy of 5-NN after projecting to d dimensions", by_dimension


def write_rank_tests(comparisons: dict[str, pd.DataFrame], path: Path) -> str:
    """Save each comparison's mean ranks and rank tests as CSV, and return a line about each."""
    tables = []
    lines = []
    for name, scores in comparisons.items():
        statistic, p = paper.friedman_test(scores)
        difference = paper.critical_difference(*scores.shape)
        ranks = paper.rank_methods(scores).mean()
        table = pd.DataFrame({"comparison": name, "method": ranks.index, "mean_rank": ranks})
        tests = {"friedman": statistic, "p": p, "critical_difference": difference}
        tables.append(table.assign(sets=len(scores), **tests))
        lines.append(
            f"{name}: Friedman {statistic:.1f} on {len(scores)} sets, p = {p:.2g}; "
            f"Nemenyi's critical difference {difference:.2f}"
        )
    pd.concat(tables).to_csv(path, index=False)
    return "\n".join(lines)


def format_claim(variants: pd.DataFrame) -> str:
    """Format a line with the verdict on one of the paper's claims, and the evidence for it.

    If decided, add the share of bootstrap samples where it holds, for each choice of baselines.
    """
    main = variants.iloc[0]
    line = f"{main.claim}: {main.verdict.upper()} ({main.evidence})"
    if main.verdict == "undecided":
        return line
    supports = ", ".join(f"{row.variant} {row.support:.0%}" for row in variants.itertuples())
    return f"{line}. True in this share of redrawn folds: {supports}."


def draw_rank_tests(comparisons: dict[str, pd.DataFrame], is_paper: bool) -> Figure:
    """Draw a critical-difference diagram for each of two tables of scores."""
    figure = Figure(figsize=(5, 4.4) if is_paper else (5.2, 8), layout="constrained")
    for ax, (name, scores) in zip(figure.subplots(2), comparisons.items(), strict=True):
        paper.draw_critical_difference(ax, scores, f"{name}, rerun" if is_paper else name)
    return figure


def draw_agreement(folds: pd.DataFrame) -> Figure:
    """Plot each method's rerun accuracy minus its published accuracy, a dot for each data set."""
    table = findings.summarise_trials(folds).dropna(subset="published_accuracy")
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    ax = figure.subplots()
    ax.axvline(0, color="0.6", lw=1)
    ax.scatter(table.accuracy - table.published_accuracy, table.method, s=22, alpha=0.55, lw=0)
    ax.set(xlabel="accuracy here minus published (a dot for each set)")
    ax.invert_yaxis()
    return figure


def draw_figure_1(folds: pd.DataFrame) -> Figure:
    """Redraw the paper's Figure 1: the accuracy of SDAE, MTRL and AECOC, with error bars."""
    means = findings.pivot_scores(folds, paper.TABLE_METHODS["figure1"])
    deviations = findings.pivot_scores(folds, paper.TABLE_METHODS["figure1"], statistic="std")
    ticks = np.arange(len(means))
    figure = Figure(figsize=(5, 2.6), layout="constrained")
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
    figure = Figure(figsize=(5, 9), layout="constrained")
    axes = figure.subplots(3)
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
    n_columns = min(groups.ngroups, 3)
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
    figure.legend(lines, list(curves), loc="outside upper center", ncols=3, frameon=False)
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
    if len(findings.pivot_scores(folds, TIMED_METHODS, "fit_seconds")):
        figures["figure1"] = draw_figure_1(folds)
    if not is_paper and len(findings.pivot_peer_scores(folds)):
        figures["cost"] = draw_peer_comparison(folds)
    if len(findings.compare_dimensions(folds)):
        figures["dimensions"] = draw_accuracy_by_dimension(folds)
    return figures


def write_report(folds: pd.DataFrame, folder: Path) -> str:
    """Save the study's tables and figures in a folder, and return the text of its report."""
    for name in OPTIONAL_FILES.split():
        (folder / name).unlink(missing_ok=True)
    folds.to_csv(folder / "folds.csv", index=False)
    findings.summarise_trials(folds).round(6).to_csv(folder / "summary.csv", index=False)
    for name, figure in draw_figures(folds).items():
        figure.savefig(folder / f"{name}.png", dpi=150)

    tables = [(title, table) for title, table in iter_tables(folds) if table.size]
    sections = [f"{title}\n{table.to_string(line_width=100)}" for title, table in tables]
    if comparisons := findings.select_comparisons(folds):
        sections.append(write_rank_tests(comparisons, folder / "ranks.csv"))
    if findings.is_paper_run(folds):
        claims = findings.judge_claims(folds)
        claims.to_csv(folder / "claims.csv", index=False)
        lines = [format_claim(variants) for _, variants in claims.groupby("claim", sort=False)]
        sections.append(wrap_lines("The paper's claims", *lines))
    unconverged = folds.method[~folds.converged].value_counts()
    if len(unconverged):
        counts = ", ".join(f"{method} ({count})" for method, count in unconverged.items())
        sections.append(wrap_lines(f"Trials with a fit that stopped before it converged: {counts}"))
    return "\n\n".join(sections)
