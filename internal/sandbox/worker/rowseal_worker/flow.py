"""Tells from a script's text which of its expressions cannot depend on the data. When in doubt, it takes them to."""

import ast
from collections.abc import Iterable

from rowseal_worker.script import mentions


class Flow:
    def __init__(self, tree: ast.Module, sources: Iterable[str]) -> None:
        nodes = list(ast.walk(tree))
        own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        self.data = set(sources) | {node.arg for node in nodes if isinstance(node, ast.arg)}
        self.data |= {node.name for node in nodes if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
        # A statement passes what it reads to all that it sets, and a call to all that it could change.
        flows = [(mentions(statement), set_in(statement) & own) for statement in tree.body]
        flows += [(mentions(node), changed_by(node) & own) for node in nodes if isinstance(node, ast.Call)]
        while reached := [sets for reads, sets in flows if reads & self.data and not sets <= self.data]:
            self.data.update(*reached)
        self.definitions: dict[str, list[ast.expr]] = {}
        for node in nodes:
            if isinstance(node, ast.Assign):
                self.define(node.targets[0], node.value)
            elif isinstance(node, (ast.For, ast.comprehension)):
                self.define(node.target, node.iter)

    def define(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, (ast.Name, ast.Tuple)) and self.is_fixed(value):
            for name in set_in(target):
                self.definitions.setdefault(name, []).append(value)

    def is_fixed(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id not in self.data
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            if any(isinstance(side, ast.Constant) and side.value == 0 for side in (node.left, node.right)):
                return True
        return all(self.is_fixed(child) for child in ast.iter_child_nodes(node))

    def literals_behind(self, node: ast.AST) -> list[object]:
        """Those in an expression, and in the fixed values that its names were given."""
        pending, seen = [node], set()
        literals: list[object] = []
        while pending:
            for part in ast.walk(pending.pop()):
                if isinstance(part, ast.Constant):
                    literals.append(part.value)
                elif isinstance(part, ast.Name) and part.id not in seen:
                    seen.add(part.id)
                    pending += self.definitions.get(part.id, [])
        return literals


def root_of(node: ast.AST) -> str:
    """The name in rows[0].total, or nothing."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def set_in(node: ast.AST) -> set[str]:
    return {root_of(part) for part in ast.walk(node) if isinstance(getattr(part, "ctx", None), ast.Store)}


def changed_by(call: ast.Call) -> set[str]:
    return {root_of(part) for part in [call.func, *call.args, *(keyword.value for keyword in call.keywords)]}
