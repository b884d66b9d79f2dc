"""Draws a Vega-Lite spec of chart.go's. With a call of draw after it, this is the script of a chart."""

import json
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.dates import DateFormatter
from matplotlib.ticker import MaxNLocator


def draw(text: str) -> Any:
    spec = json.loads(text)
    with open("chart.vl.json", "w") as file:
        file.write(text)
    main, *overlays = spec.get("layer", [spec])
    mark, encoding, extras = main["mark"]["type"], main["encoding"], spec["usermeta"]
    channels = {encoding[channel]["field"]: channel for channel in "xy"}
    data = pd.DataFrame(spec["data"]["values"]).dropna(subset=["x", "y"]).rename(columns=channels)
    if "color" not in encoding:
        data["color"] = ""
    # A chart whose values lie along x is drawn on its side.
    sideways = encoding["y"]["type"] != "quantitative"
    key, value = ("y", "x") if sideways else ("x", "y")
    if encoding[key]["type"] == "temporal":
        data[key] = pd.to_datetime(data[key], format="ISO8601")

    plt.rcParams["text.parse_math"] = False  # a dollar sign is a dollar sign
    plt.rcParams["axes.formatter.limits"] = (-5, 12)
    figure, axes = plt.subplots(figsize=(8, 4.5), dpi=120, layout="constrained")
    labels = list(dict.fromkeys(data[key])) if encoding[key]["type"] == "nominal" else []
    if labels:
        data[key] = data[key].map({label: place for place, label in enumerate(labels)})
    if mark in ("bar", "area"):
        handles = fill(axes, data, mark, key, value, beside=extras["beside"])
    else:
        handles = trace(axes, data, mark, key)
    if not labels and pd.api.types.is_integer_dtype(data[key]):  # there is no year 2022.5
        getattr(axes, key + "axis").set_major_locator(MaxNLocator(integer=True))
    for field, ticks in extras["ticks"].items():
        getattr(axes, channels[field] + "axis").set_major_formatter(formatter(ticks))
    if overlays:
        rule(axes, value, overlays[0]["encoding"][value]["datum"], overlays[1]["mark"]["text"])
    if "title" in spec:
        axes.set_title(spec["title"], loc="left", fontweight="bold", wrap=True)
    if labels:
        step = max(len(labels) // 40, 1)
        tilted = not sideways and sum(len(str(label)) + 2 for label in labels[::step]) > 70
        style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if tilted else {}
        (axes.set_yticks if sideways else axes.set_xticks)(range(0, len(labels), step), labels[::step], **style)
    if sideways:
        axes.invert_yaxis()
    if "color" in encoding:
        names = [str(name) for name in dict.fromkeys(data["color"])]
        figure.legend(
            handles, names, title=encoding["color"]["title"] or None, loc="outside right upper", frameon=False
        )
    axes.set(xlabel=encoding["x"]["title"], ylabel=encoding["y"]["title"], axisbelow=True)
    axes.grid(axis="x" if sideways else "y", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig("chart.png")
    return figure


def trace(axes: Any, data: pd.DataFrame, mark: str, key: str) -> list[Any]:
    style = {"marker": "o", "linestyle": "", "alpha": 0.7} if mark == "point" else {}
    groups = [rows.sort_values(key, kind="stable") for _, rows in data.groupby("color", sort=False)]
    return [axes.plot(rows["x"], rows["y"], **style)[0] for rows in groups]


def fill(axes: Any, data: pd.DataFrame, mark: str, key: str, value: str, *, beside: bool) -> list[Any]:
    """Stacks gains upwards and losses downwards from zero, as Vega-Lite does, or puts the series side by side."""
    wide = data.pivot(index=key, columns="color", values=value)[list(dict.fromkeys(data["color"]))].sort_index()
    if not beside:
        wide = wide.fillna(0)
    places, count = wide.index, len(wide.columns) if beside else 1
    one = pd.Timedelta(days=1) if isinstance(places, pd.DatetimeIndex) else 1
    width = (places.to_series().diff().min() if len(places) > 1 else one) * 0.8 / count
    gains, losses, handles = 0, 0, []
    for number, (_, values) in enumerate(wide.items()):
        base = (values >= 0) * gains + (values < 0) * losses
        if mark == "area":
            shade = axes.fill_betweenx if key == "y" else axes.fill_between
            handles.append(shade(places, base, base + values, alpha=0.5 if beside else 0.85))
        else:
            shift = width * (number - (count - 1) / 2 if beside else 0)
            handles.append((axes.barh if key == "y" else axes.bar)(places + shift, values, width, base))
        if not beside:
            gains, losses = gains + values.clip(lower=0), losses + values.clip(upper=0)
    return handles


def formatter(ticks: dict[str, Any]) -> Any:
    if "date" in ticks:
        return DateFormatter(ticks["date"])

    def label(value: float, _: int) -> str:
        digits = format(abs(value) / ticks["scale"], ticks["digits"])
        return f"{'-' if value < 0 else ''}{ticks['before']}{digits}{ticks['after']}"

    return label


def rule(axes: Any, along: str, at: float, label: str) -> None:
    style = {"color": "0.25", "linestyle": "--", "linewidth": 1}
    if along == "y":
        axes.axhline(at, **style)
        axes.text(0.995, at, label, transform=axes.get_yaxis_transform(), ha="right", va="bottom")
    else:
        axes.axvline(at, **style)
        axes.text(at, 0.005, " " + label, transform=axes.get_xaxis_transform(), ha="left", va="bottom")
