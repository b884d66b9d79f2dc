"""Gives a script's charts the look of rowseal's own, and axes that can be read."""

import itertools
import math
import re
import warnings
from typing import Any

# These are package chart's.
PALETTE = ["#0b8a75", "#d9820f", "#3f7fd0", "#c8452f", "#8a63c9", "#769a26", "#d162a0", "#1f9fba", "#9a6b3f", "#7d8793"]
INK, SOFT, LINE = "#1d2126", "#5d6570", "#e2dfd8"
STYLE: dict[str, Any] = {
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.axisbelow": True,
    "axes.edgecolor": SOFT,
    "axes.labelcolor": SOFT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titleweight": "bold",
    "axes.formatter.limits": (-6, 15),
    "axes.formatter.useoffset": False,
    "date.converter": "concise",
    "figure.figsize": (8, 4.5),
    "grid.color": LINE,
    "legend.edgecolor": LINE,
    "savefig.bbox": "tight",
    "text.color": INK,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
}
COLUMN_NAME = re.compile(r"[a-z][a-z0-9]+(_[a-z0-9]+)*")
MIDNIGHT = re.compile(r"[ T]00:00:00(\.0+)?([+-]\d\d:\d\d)?$")
GROUPED_FROM = 10_000
BAR_WIDTH = 0.8
GAPS = ("left", "right", "top", "bottom", "hspace", "wspace")
# A figure grows to this many inches, so that each category has room for its label.
LARGEST = 24

# matplotlib's own settings, while the theme's stand in their place.
replaced: dict[str, Any] = {}


def install() -> None:
    import matplotlib

    replaced.update({name: matplotlib.rcParams[name] for name in STYLE})
    matplotlib.rcParams.update(STYLE)


def remove() -> None:
    """A step that was recorded without the theme must replay to the same bytes."""
    if replaced:
        import matplotlib

        matplotlib.rcParams.update(replaced)
        replaced.clear()


def tidy(figure: Any) -> None:
    """Mends what a script has left to the defaults, just before its figure is saved."""
    import matplotlib

    is_reset = matplotlib.rcParams["savefig.bbox"] != STYLE["savefig.bbox"]  # as by plt.style.use("default")
    if not replaced or is_reset:
        return
    for axes in figure.axes:
        if axes.name != "rectilinear" or not axes.axison:
            continue
        for text in [axes.xaxis.label, axes.yaxis.label, axes.title, *names_in(axes.get_legend())]:
            if COLUMN_NAME.fullmatch(text.get_text()):
                text.set_text(text.get_text().replace("_", " ").capitalize())
        widen_dated_bars(axes)
        for axis in (axes.yaxis, axes.xaxis):
            group_digits(axis)
            drop_midnights(axis)
            make_room(axis)
    spacing = [(getattr(figure.subplotpars, gap), matplotlib.rcParams["figure.subplot." + gap]) for gap in GAPS]
    is_grid = len(figure.axes) > 1 and all(axes.get_subplotspec() for axes in figure.axes)
    if is_grid and figure.get_layout_engine() is None and all(now == usual for now, usual in spacing):
        with warnings.catch_warnings(action="ignore"):  # where it finds no room, it changes nothing
            figure.tight_layout()


def widen_dated_bars(axes: Any) -> None:
    """matplotlib makes a bar 0.8 days wide, even over months."""
    bars = [bar for container in axes.containers for bar in getattr(container, "patches", [])]
    is_dated = "Date" in type(axes.xaxis.get_major_locator()).__name__
    if not is_dated or not all(math.isclose(bar.get_width(), BAR_WIDTH, abs_tol=1e-6) for bar in bars):
        return
    middles = sorted({bar.get_x() + BAR_WIDTH / 2 for bar in bars})
    gap = min((b - a for a, b in itertools.pairwise(middles)), default=1)
    for bar in bars:
        bar.set(x=bar.get_x() + BAR_WIDTH * (1 - gap) / 2, width=BAR_WIDTH * gap)
    if len(middles) > 1 and axes.get_autoscalex_on():
        axes.update_datalim([(middles[0] - gap / 2, 0), (middles[-1] + gap / 2, 0)], updatey=False)
        axes.autoscale_view(scaley=False)


def names_in(legend: Any) -> list[Any]:
    """Under a title, the entries are a column's values, which stay as they are."""
    if legend is None:
        return []
    return [legend.get_title()] if legend.get_title().get_text() else list(legend.get_texts())


def group_digits(axis: Any) -> None:
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    low, high = sorted(axis.get_view_interval())
    is_plain = type(axis.get_major_formatter()) is ScalarFormatter
    are_labels = high - low < abs(high) / 100 or axis.label.get_text().lower().endswith(" id")  # as 202401 is
    if not is_plain or not GROUPED_FROM <= max(-low, high) < 1e15:
        return
    if not are_labels:
        axis.set_major_formatter("{x:,.15g}")
    elif axis.isDefault_majloc:
        axis.set_major_locator(MaxNLocator(integer=True, nbins=6))


def drop_midnights(axis: Any) -> None:
    """pandas labels a bar over a date with its time of day."""
    texts = [label.get_text() for label in axis.get_majorticklabels()]
    if texts and all(map(MIDNIGHT.search, texts)):
        axis.set_ticks(axis.get_majorticklocs(), [MIDNIGHT.sub("", text) for text in texts])


def make_room(axis: Any) -> None:
    """Tilts labels that would touch, then makes the figure larger, and only then leaves some out."""
    labels = shown_labels(axis)
    if len(labels) < 2:
        return
    is_across, figure = axis.axis_name == "x", axis.axes.get_figure(root=True)
    line = labels[0].get_fontsize() * figure.dpi / 72 * 1.25
    gap = min(abs(a - b) for a, b in itertools.pairwise(pixels_of(axis, labels)))
    if is_across:
        angle = labels[0].get_rotation()
        is_left_to_us = angle in (0, 90)  # pandas turns the labels of its bars upright
        if is_left_to_us and level_width(labels) + line / 2 <= gap:
            axis.set_tick_params(labelrotation=0)
            return
        if is_left_to_us or gap * abs(math.sin(math.radians(angle))) < line:
            angle = 45 if gap >= line * math.sqrt(2) else 90
            for label in labels:
                label.set(rotation=angle, rotation_mode="anchor", ha="right", va="top" if angle == 45 else "center")
    if 0 < gap < line:
        size = figure.get_size_inches().copy()
        side = 0 if is_across else 1
        is_curve = axis.axes.lines and not axis.axes.patches  # whose points are in an order, and need no label each
        growth = 1 if is_curve else min(line / gap, max(LARGEST / size[side], 1))
        size[side] *= growth
        figure.set_size_inches(size)
        every = math.ceil(line / (gap * growth) - 1e-6)
        for number, label in enumerate(labels):
            label.set_visible(number % every == 0)


def shown_labels(axis: Any) -> list[Any]:
    low, high = sorted(axis.get_view_interval())
    side = 0 if axis.axis_name == "x" else 1
    labels = axis.get_majorticklabels() if axis.get_visible() else []
    return [label for label in labels if label.get_text() and low <= label.get_position()[side] <= high]


def pixels_of(axis: Any, labels: list[Any]) -> list[float]:
    side = 0 if axis.axis_name == "x" else 1
    return [label.get_transform().transform(label.get_position())[side] for label in labels]


def level_width(labels: list[Any]) -> float:
    """Is that of the widest, when it is not turned."""
    boxes = [label.get_window_extent() for label in labels]
    return float(max(box.height if labels[0].get_rotation() == 90 else box.width for box in boxes))
