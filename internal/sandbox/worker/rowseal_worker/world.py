"""The names that a script is given, and the messages to the host behind them."""

import functools
import os
import sys
import threading
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rowseal_worker import constants, failures, frames, merges, notes, results, wire

lost_digits = functools.partial(notes.note, "digits_lost")


class Paths(dict[str, str]):
    asked = False

    def __getitem__(self, name: str) -> str:
        self.asked = True
        return super().__getitem__(name)


class World:
    def __init__(self, channel: wire.Channel, inputs: list[dict[str, Any]], folder: str) -> None:
        self.channel, self.folder = channel, folder
        self.kept: list[constants.Figure] = []
        self.talking = threading.Lock()
        self.has_read = False
        self.inputs = {given["name"]: given for given in inputs}
        if inputs:
            self.inputs.setdefault("dataframe_ref", inputs[0])
        self.paths = {name: os.path.join(folder, given["file"]) for name, given in self.inputs.items()}
        self.given = Paths(self.paths)

    def names(self) -> dict[str, Any]:
        return {
            "pd": pd,
            "np": np,
            "plt": sys.modules.get("matplotlib.pyplot"),
            "execute_sql_query": self.execute_sql_query,
            "load": self.load,
            "inputs": self.given,
            "keep": self.keep,
        }

    def give_files(self, copies: dict[str, str]) -> dict[str, str]:
        """Libraries open files unseen, so a script that is given some counts as reading them."""
        self.has_read = True
        return {name: os.path.join(self.folder, copy) for name, copy in copies.items()}

    def used_data(self, *, reads_parquet: bool) -> bool:
        """pyarrow opens files unseen, so where it may be in use, asking for an input's path counts as reading it."""
        return self.has_read or reads_parquet and self.given.asked

    def ask(self, header: dict[str, Any], sql: str) -> tuple[dict[str, Any], bytes]:
        with self.talking:
            self.channel.send(header, sql.encode())
            reply, body = self.channel.receive()
        if error := reply.get("error"):
            raise failures.QueryError(error["code"], error["message"], reply["number"])
        return reply, body

    def execute_sql_query(self, sql_query: str = "", *, sql: str = "", exact: bool = False) -> pd.DataFrame:
        """Asks the host to review and run a query. With exact, decimals stay decimal.Decimal."""
        text = sql_query or sql
        if not isinstance(text, str):
            raise TypeError(f"execute_sql_query needs SQL as a str, not {type(text).__name__}")
        reply, body = self.ask({"kind": "query", "line": failures.current_line()}, text)
        self.has_read = True
        table = pa.ipc.open_stream(body, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
        frame = self.as_frame(table, reply, exact=exact)
        if reply.get("filtered"):
            merges.filtered[id(frame)] = frame
        return frame

    def load(self, name: str = "dataframe_ref", *, exact: bool = False) -> pd.DataFrame:
        """Reads one of the step's inputs."""
        import pyarrow.parquet as pq

        if name not in self.paths:
            raise LookupError(f"there is no input called {name!r}; the inputs are {list(self.paths)}")
        self.has_read = True
        table = pq.ParquetFile(self.paths[name], pre_buffer=False).read(use_threads=False)
        return self.as_frame(table, self.inputs[name], exact=exact)

    def as_frame(self, table: pa.Table, about: dict[str, Any], *, exact: bool) -> pd.DataFrame:
        frame = frames.to_pandas(table, about["types"], exact=exact, warn=lost_digits)
        if about.get("repeated_by"):
            merges.follow_join(frame, about["repeated_by"], failures.current_line())
        return frame

    def keep(self, name: str, value: Any) -> Any:
        """Stores a value as it is now, so that it can be cited, and returns it."""
        result, body = results.encode(value)
        self.kept += constants.figures_in(value)
        with self.talking:
            self.channel.send({"kind": "keep", "name": str(name), "result": result}, body)
        return value

    def on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self.has_read = self.has_read or str(arguments[0]).startswith(self.folder + "/")
        elif event in failures.FORBIDDEN_EVENTS and not self.talking.locked():
            # The kernel is about to end the step. This lets the error name the call.
            self.channel.send({"kind": "attempt", "event": event, "line": failures.current_line()})
