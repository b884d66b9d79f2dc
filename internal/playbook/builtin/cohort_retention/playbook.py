"""Follows those who were first active in the same period, and counts who is active in each later one."""

import pandas as pd

frequency = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}[parameters["period"]]
data = load("data")[["customer", "date"]].dropna()
is_text = not pd.api.types.is_datetime64_any_dtype(data["date"])  # texts may have several offsets
periods = pd.to_datetime(data["date"], utc=is_text, format="ISO8601").dt.tz_localize(None).dt.to_period(frequency)
active = pd.DataFrame({"customer": data["customer"], "period": periods.astype("int64")}).drop_duplicates()
active["cohort"] = active.groupby("customer")["period"].transform("min")
counts = active.groupby(["cohort", "period"]).size().to_dict()
last = active["period"].max()

# A period that the data has not reached is left out. One in which nobody came back is a zero.
rows = [
    {
        "cohort": pd.Period(ordinal=cohort, freq=frequency).start_time.strftime("%Y-%m-%d"),
        "periods_later": later,
        "cohort_size": counts[cohort, cohort],
        "active": counts.get((cohort, cohort + later), 0),
    }
    for cohort in sorted(set(active["cohort"]))
    for later in range(min(last - cohort, parameters["periods"]) + 1)
]
result = pd.DataFrame(rows, columns=["cohort", "periods_later", "cohort_size", "active"])
result["retention"] = result["active"] / result["cohort_size"]

overall = result.groupby("periods_later", as_index=False)[["cohort_size", "active"]].sum()
keep("overall", overall.assign(retention=overall["active"] / overall["cohort_size"]))
