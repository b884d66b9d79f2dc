"""Finds the points of a series that lie far from the trend of their neighbours."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

FEWEST = 5
# These turn a median and a mean of absolute deviations into a normal distribution's standard deviation.
FROM_MEDIAN, FROM_MEAN = 1.4826, 1.2533

data = load("data")[["date", "value"]].dropna()
if not pd.api.types.is_datetime64_any_dtype(data["date"]):  # texts may have several offsets
    data["date"] = pd.to_datetime(data["date"], utc=True, format="ISO8601").dt.tz_localize(None)
if data["date"].duplicated().any():
    raise ValueError("a date has several values; add them up in SQL first")
data = data.sort_values("date", ignore_index=True)
values, season, reach = data["value"].to_numpy(float), parameters["season"], parameters["neighbours"]
if 0 < len(values) < FEWEST:
    raise ValueError(f"the series has {len(values)} points, and needs {FEWEST}")

# A point's place counts the usual gap between dates, so that a missing one shifts no season.
gaps = data["date"].diff().dropna().dt.total_seconds().to_numpy()
steps = np.maximum(np.round(gaps / np.median(gaps)), 1) if len(gaps) else gaps
places = np.cumsum([0, *steps])[: len(values)]
expected = np.zeros(len(values))
for phase in np.unique(places % season):
    peers = np.flatnonzero(places % season == phase)
    if len(peers) < FEWEST - 1:
        raise ValueError(f"the series is too short for a season of {season}")
    for n, i in enumerate(peers):
        # The point itself is left out. Otherwise it would often be its own median, and the spread too small.
        around = np.delete(peers[max(n - 3 * reach, 0) : n + 3 * reach + 1], min(n, 3 * reach))
        a, b = (around[side] for side in np.triu_indices(len(around), 1))
        slope = np.median((values[b] - values[a]) / (places[b] - places[a]))
        near = around[np.argsort(abs(places[around] - places[i]), kind="stable")[: 2 * reach]]
        expected[i] = np.median(values[near] - slope * (places[near] - places[i]))

data["expected"] = expected
residuals = (values - data["expected"]).mask(np.isclose(values, expected, rtol=1e-9, atol=1e-12), 0.0)
spread = FROM_MEDIAN * residuals.abs().median() or FROM_MEAN * residuals.abs().mean()
data["score"] = residuals / spread if spread > 0 else 0.0
unusual = data[data["score"].abs() > parameters["threshold"]]

figure, axes = plt.subplots(figsize=(9, 4), layout="constrained")
axes.plot(data["date"], values, color="#5d6570", label="value")
axes.plot(data["date"], data["expected"], color="#0b8a75", linestyle="--", label="expected")
axes.scatter(unusual["date"], unusual["value"], color="#c8452f", zorder=3, label="anomaly")
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False)
figure.savefig("anomalies.png")

dates = [(at.date() if at == at.normalize() else at).isoformat() for at in unusual["date"]]
result = {"points": len(data), "count": len(unusual), "anomalies": unusual.assign(date=dates).to_dict("records")}
