"""Finds the numbers of a result that the script gives by itself, for the doubt not_from_data.

A number is the script's own if a literal has it, or an expression that cannot depend on the data gave it.
One that the script also applies to the data, as a rate or a bound, is a setting, and a result may echo it.
"""

import ast
import contextlib
import itertools
import math
import numbers
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rowseal_worker import notes
from rowseal_worker.flow import Flow

# The name under which the step offers Constants.see. No script can spell it.
SEE = "<constant>"
# These show their arguments, or put them into a result or in the place of missing data. They do not apply them to data.
PASSING = frozenset(
    "keep dict DataFrame Series concat append extend insert assign update format join get getattr setdefault fillna "
    "zip print plot bar barh pie scatter text annotate".split()
)
# A rate or a bound has no more significant digits than this. A number that has more reads as a finding.
DIGITS_OF_A_SETTING = 5
# A table that was typed in is small.
MOST_FIGURES = 500

NUMERAL = re.compile(r"(?<![\w.])(\d+(?:,\d{3})*(?:\.\d+)?)(%?)")
DATE_OR_TIME = re.compile(r"\d{4}-\d\d(-\d\d)?(T[\d:.+]+)?|\d+:\d\d")
USUAL_PERCENTAGES = (0, 1, 5, 10, 20, 25, 50, 75, 80, 90, 95, 99, 100)
USUAL_SETTINGS = (0.025, 0.25, 0.75, 0.95, 0.975, 0.99, 1.5, 1.96, 2.5, 365)


class Figure(NamedTuple):
    value: float
    in_text: bool = False
    is_percentage: bool = False

    def is_usual(self) -> bool:
        """Whether analyses choose such a number: a small count, a year, a level or a round bound."""
        if self.is_percentage:
            return self.value in USUAL_PERCENTAGES
        is_count_or_year = self.value.is_integer() and (self.value <= 100 or 1900 <= self.value <= 2100)
        return is_count_or_year or self.value == float(f"{self.value:.0e}") or self.value in USUAL_SETTINGS

    def could_be_a_setting(self) -> bool:
        return self.value == float(f"{self.value:.{DIGITS_OF_A_SETTING}g}")


def figures_in(value: Any) -> list[Figure]:
    return [figure for cell in itertools.islice(cells_of(value), MOST_FIGURES) for figure in figures_of(cell)]


def cells_of(value: Any) -> Iterator[Any]:
    if isinstance(value, (pd.DataFrame, pd.Series)):
        value = value.head(MOST_FIGURES).to_numpy(dtype=object)
    if isinstance(value, np.ndarray):
        yield from value.flat
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from cells_of(item)
    else:
        yield value


def figures_of(cell: Any) -> list[Figure]:
    if isinstance(cell, str):
        found = NUMERAL.findall(DATE_OR_TIME.sub(" ", cell[:10_000]))
        return [Figure(float(digits.replace(",", "")), True, bool(percent)) for digits, percent in found]
    if isinstance(cell, (numbers.Real, Decimal)) and not isinstance(cell, (bool, np.timedelta64)):
        with contextlib.suppress(OverflowError, ValueError):  # what no float has is no figure
            return [Figure(abs(float(cell)))] if math.isfinite(cell) else []
    return []


class Constants(ast.NodeTransformer):
    def __init__(self) -> None:
        # The line of each figure that the script gives, and the values that it applies to data.
        self.given: dict[Figure, int] = {}
        self.settings: set[float] = set()
        # The line that sets result to something fixed, if no other sets it.
        self.fixed_result = 0

    def watch(self, tree: ast.Module, sources: Iterable[str]) -> None:
        """Edits the tree, so that each fixed expression that could give a figure shows its value to see."""
        self.flow = Flow(tree, sources)
        setting = [node for node in ast.walk(tree) if "result" in set_by(node)]
        if len(setting) == 1 and isinstance(only := setting[0], ast.Assign) and self.flow.is_fixed(only.value):
            self.fixed_result = only.lineno
        self.visit(tree)

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern):
            return node
        if isinstance(node, ast.Constant):
            self.see(node.value, node.lineno)
            return node
        if isinstance(node, (ast.Call, ast.BinOp, ast.JoinedStr)) and self.flow.is_fixed(node):
            if all(figure.is_usual() for figure in figures_in(self.flow.literals_behind(node))):
                return node
            seen = ast.Call(ast.Name(SEE, ast.Load()), [node, ast.Constant(node.lineno)], [])
            return ast.copy_location(seen, node)
        for operand in self.applied_to_data_in(node):
            for figure in figures_in(self.flow.literals_behind(operand)):
                is_joined_text = figure.in_text and isinstance(node, ast.BinOp)
                if figure.could_be_a_setting() and not is_joined_text:
                    self.settings.add(figure.value)
        return self.generic_visit(node)

    def applied_to_data_in(self, node: ast.AST) -> list[ast.expr]:
        """The operands that meet the data in another one. In round(total, 2), total meets none."""
        operands = operands_of(node)
        with_data = [operand for operand in operands if not self.flow.is_fixed(operand)]
        if len(with_data) == 1:
            return [operand for operand in operands if operand is not with_data[0]]
        return operands if with_data else []

    def see(self, value: Any, line: int) -> Any:
        if len(self.given) < MOST_FIGURES:
            with contextlib.suppress(RecursionError):  # a list may hold itself
                self.given |= {figure: line for figure in figures_in(value) if not figure.is_usual()}
        return value

    def line_of(self, figure: Figure) -> int:
        """Where the script gives a figure of the result, or 0. One in a text may be from a number."""
        if figure.value in self.settings:
            return 0
        return self.given.get(figure) or self.given.get(Figure(figure.value), 0)

    def note(self, result: Any, kept: list[Figure]) -> None:
        if not self.fixed_result and not any(map(self.line_of, self.given)):
            return
        figures = figures_in(result) + kept
        lines = [line for figure in figures if (line := self.line_of(figure))]
        is_one_number = len(figures) == 1 and not figures[0].in_text and figures[0].value not in (0, 1)
        if self.fixed_result and is_one_number:
            lines = [self.fixed_result]
        if lines:
            notes.note("not_from_data", f"{lines[0]} {len(lines)} {len(figures)}")


def set_by(node: ast.AST) -> list[str]:
    targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
    return [target.id for target in targets if isinstance(target, ast.Name)]


def operands_of(node: ast.AST) -> list[ast.expr]:
    """What an expression computes with, compares with or chooses by."""
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.Subscript):
        return [node.value, node.slice]
    if isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) not in PASSING:
        return [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
    return []
