"""Describes a fitted model by its class and parameters."""

import sys
from collections.abc import Callable
from typing import Any

MOST = 20


def describe(value: Any) -> dict[str, Any] | None:
    """Returns None for anything but a fitted scikit-learn estimator or a statsmodels result.

    This is bookkeeping, so a class that does not behave as the others do must not fail the step.
    """
    try:
        return class_and_parameters(value)
    except MemoryError:
        raise
    except Exception:
        return None


def class_and_parameters(value: Any) -> dict[str, Any] | None:
    sklearn, statsmodels = sys.modules.get("sklearn.base"), sys.modules.get("statsmodels.base.wrapper")
    if sklearn and isinstance(value, sklearn.BaseEstimator) and is_fitted(value):
        model, parameters = value, value.get_params(deep=False)
    elif statsmodels and isinstance(value, statsmodels.ResultsWrapper):
        model = value.model
        if not hasattr(model, "fit"):  # a forecast has only a note of its model
            return None
        settings: dict[str, Any] = getattr(model, "_get_init_kwds", dict)()
        parameters = {**settings, "formula": getattr(model, "formula", None)}
    else:
        return None
    name = f"{type(model).__module__}.{type(model).__name__}"
    return {"class": name, "parameters": {str(key): setting(item) for key, item in parameters.items()}}


def is_fitted(estimator: Any) -> bool:
    own = getattr(estimator, "__sklearn_is_fitted__", None)
    return bool(own()) if own else any(name.endswith("_") and not name.startswith("_") for name in vars(estimator))


def setting(value: Any) -> Any:
    if value is None or isinstance(value, (bool, str)) or isinstance(value, (int, float)) and abs(value) < 2**53:
        return value
    text = " ".join(repr(value).split())
    return type(value).__name__ if " at 0x" in text or len(text) > 300 else text  # an address differs between runs


class Fitted:
    def __init__(self) -> None:
        self.seen: list[tuple[int, dict[str, Any]]] = []

    def watch(self, method: Any, line: int) -> Callable[..., Any]:
        def fit(*arguments: Any, **options: Any) -> Any:
            outcome = method(*arguments, **options)
            model = describe(outcome) or describe(getattr(method, "__self__", None))
            if model and len(self.seen) < MOST and (line, model) not in self.seen:
                self.seen.append((line, model))
            return outcome

        return fit

    def all(self, names: dict[str, Any]) -> list[dict[str, Any]]:
        """A model is named after its variable, or else after the line that fitted it."""
        named = [(name, model) for name, value in list(names.items()) if (model := describe(value))]
        others = [(f"line {line}", model) for line, model in self.seen if all(model != m for _, m in named)]
        return [{"name": name, **model} for name, model in [*named, *others][:MOST]]
