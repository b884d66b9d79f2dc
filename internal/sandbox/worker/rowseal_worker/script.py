"""Reads what a script means to do with data, and makes the few edits to its tree."""

import ast
from collections import Counter

QUERY = "execute_sql_query"
# The name under which the step offers failures.end_at_limit. No script can spell it.
AT_LIMIT = "<at limit>"
# Likewise for models.Fitted.watch.
FITTING = "<fitting>"


def mentions(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def literal_queries(tree: ast.Module) -> list[tuple[int, str]]:
    """Finds each query that is written out, in the call or in a variable that is set only once."""
    nodes = list(ast.walk(tree))
    stores = Counter(node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load))
    stores.update(node.arg for node in nodes if isinstance(node, ast.arg))
    constants = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name) and stores[target.id] == 1
    }
    queries = []
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == QUERY:
            for given in [*node.args[:1], *(k.value for k in node.keywords if k.arg in ("sql", "sql_query"))]:
                value = constants.get(given.id) if isinstance(given, ast.Name) else given
                if isinstance(value, ast.Constant) and isinstance(value.value, str):
                    queries.append((node.lineno, value.value))
    return sorted(queries)


class DropDefinitions(ast.NodeTransformer):
    """Models often write a stand-in for a function that they were told exists."""

    def __init__(self, provided: set[str]) -> None:
        self.provided = provided

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.ClassDef):
            return node  # a method hides nothing
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            dropped = node.name in self.provided
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            dropped = all(isinstance(target, ast.Name) and target.id in self.provided for target in node.targets)
        elif isinstance(node, ast.ImportFrom):
            node.names = [alias for alias in node.names if (alias.asname or alias.name) not in self.provided]
            dropped = not node.names
        else:
            dropped = False
        return ast.copy_location(ast.Pass(), node) if dropped else self.generic_visit(node)


def watch_handlers(tree: ast.Module) -> None:
    """Shows each exception to the step before a try or with statement can swallow it."""
    for node in [node for node in ast.walk(tree) if isinstance(node, (ast.Try, ast.TryStar, ast.With))]:
        look = ast.Expr(ast.Call(ast.Name(AT_LIMIT, ast.Load()), [], []))
        inner = ast.Try(node.body, [ast.ExceptHandler(None, None, [look, ast.Raise()])], [], [])
        node.body = [ast.copy_location(inner, node)]
    ast.fix_missing_locations(tree)


def watch_fits(tree: ast.Module) -> None:
    """Shows the step each model that is fitted, since many never reach a top-level variable."""
    for node in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        if isinstance(node.func, ast.Attribute) and node.func.attr.partition("_")[0] == "fit":
            watched = ast.Call(ast.Name(FITTING, ast.Load()), [node.func, ast.Constant(node.lineno)], [])
            node.func = ast.copy_location(watched, node.func)
