"""Judges a script by its syntax before it runs. The kernel is the second layer, and does not rely on this one."""

import ast
import sys

from rowseal_worker.failures import StepError

ALLOWED_IMPORTS = frozenset(
    """pandas numpy scipy sklearn statsmodels patsy matplotlib mpl_toolkits seaborn pyarrow dateutil tabulate
    lxml bs4 html5lib openpyxl html xml gzip zipfile codecs
    __future__ abc array base64 bisect calendar cmath collections contextlib copy csv dataclasses datetime decimal
    difflib enum fractions functools glob hashlib heapq io itertools json locale logging math numbers operator os
    pathlib pprint random re statistics string struct sys tempfile textwrap time traceback typing unicodedata uuid
    warnings zoneinfo""".split()
)
# Of these modules, only the listed names may be used.
PARTLY_ALLOWED = {
    "os": "path makedirs mkdir listdir getcwd remove unlink rename replace stat walk sep linesep fspath PathLike",
    "sys": "exit stdout stderr maxsize float_info version version_info exc_info getsizeof",
}
# The ways from an allowed library to a process, the network, native code or a pickle.
BACK_DOORS = frozenset(
    """os sys subprocess socket builtins importlib ctypes ctypeslib f2py pickle read_pickle read_clipboard flight
    load_dataset get_dataset_names get_rdataset webuse""".split()
)
DYNAMIC_CODE = frozenset("eval exec compile __import__ globals breakpoint __builtins__ __loader__ __spec__".split())
INTERNALS = frozenset(
    """__subclasses__ __bases__ __base__ __mro__ __globals__ __builtins__ __code__ __closure__ __import__ __loader__
    __getattribute__ __self__ __reduce__ __reduce_ex__ f_back f_globals f_locals f_builtins tb_frame gi_frame cr_frame
    ag_frame""".split()
)
# Any other library that is not Python's own is a harmless try, which a model may correct.
REACHING_OUT = frozenset(
    """requests httpx urllib3 aiohttp websocket websockets paramiko boto3 botocore fsspec s3fs
    sqlalchemy psycopg psycopg2 pymysql pymongo redis trino
    psutil pexpect sh pip setuptools cffi dill cloudpickle joblib rowseal_worker""".split()
)
GRAVEST_FIRST = ["import_not_allowed", "call_not_allowed", "other_library"]
PROVIDED = {"pd": "pandas", "np": "numpy", "plt": "matplotlib.pyplot"}


def check(tree: ast.Module, more_imports: list[str]) -> None:
    """Raises the refusal that comes first in the script, if there is one."""
    audit = Audit(tree, ALLOWED_IMPORTS | set(more_imports), set(more_imports))
    if audit.refusals:
        raise min(audit.refusals, key=lambda refusal: (GRAVEST_FIRST.index(refusal.code), refusal.line))


class Audit:
    def __init__(self, tree: ast.Module, allowed: frozenset[str], added: set[str]) -> None:
        self.allowed, self.added = allowed, added
        self.refusals: list[StepError] = []
        nodes = list(ast.walk(tree))
        self.own = bound_names(nodes)
        # The module that each name stands for.
        self.modules = {name: module for name, module in PROVIDED.items() if name not in self.own}
        for node in nodes:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self.imports(node)
        owners = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            self.use(node, is_owner=id(node) in owners)

    def refuse(self, code: str, message: str, node: ast.AST) -> None:
        self.refusals.append(StepError(code, message, getattr(node, "lineno", 0)))

    def imports(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                path, top = alias.name, alias.name.partition(".")[0]
                self.modules[alias.asname or top] = path if alias.asname else top
            else:
                path = "." * node.level + f"{node.module}.{alias.name}"
                top = path.partition(".")[0]
                self.modules[alias.asname or alias.name] = path
            if top not in self.allowed:
                harmless = top.isidentifier() and top not in sys.stdlib_module_names and top not in REACHING_OUT
                code = "other_library" if harmless else "import_not_allowed"
                self.refuse(code, f"{top or path} may not be imported", node)
            elif not self.reachable(path):
                self.refuse("import_not_allowed", f"{path} may not be imported", node)

    def reachable(self, path: str) -> bool:
        top, *rest = path.split(".")
        if top in self.added:
            return True
        if top in PARTLY_ALLOWED and rest and rest[0] not in PARTLY_ALLOWED[top].split():
            return False
        return not any(part in BACK_DOORS or top == "sklearn" and part.startswith("fetch_") for part in rest)

    def path(self, node: ast.AST) -> str | None:
        """Spells an attribute of a module in full. df.os is a column, and has no path."""
        if isinstance(node, ast.Name):
            return self.modules.get(node.id)
        owner = self.path(node.value) if isinstance(node, ast.Attribute) else None
        return owner and f"{owner}.{getattr(node, 'attr', '')}"

    def use(self, node: ast.AST, *, is_owner: bool) -> None:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            if node.id in DYNAMIC_CODE and node.id not in self.own and node.id not in self.modules:
                self.refuse("call_not_allowed", f"{node.id} runs or reaches code that cannot be reviewed", node)
            module = self.modules.get(node.id, "")
            if module in PARTLY_ALLOWED and module not in self.added and not is_owner and node.id not in self.own:
                self.refuse("call_not_allowed", f"{module} may be used only by naming one of its parts", node)
        elif isinstance(node, ast.Attribute):
            self.attribute(node, self.path(node.value), node.attr)
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            if str(node.slice.value).startswith("__"):
                self.attribute(node, None, str(node.slice.value))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "getattr":
            if len(node.args) > 1 and isinstance(name := node.args[1], ast.Constant):
                self.attribute(node, self.path(node.args[0]), str(name.value))

    def attribute(self, node: ast.AST, module: str | None, name: str) -> None:
        if name in INTERNALS or module and name == "__dict__":
            self.refuse("call_not_allowed", f"{name} reaches into the interpreter", node)
        elif module and not self.reachable(f"{module}.{name}"):
            self.refuse("call_not_allowed", f"{module}.{name} may not be used", node)


def bound_names(nodes: list[ast.AST]) -> set[str]:
    """The names that a script gives meanings of its own."""
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return names | {node.name for node in nodes if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
