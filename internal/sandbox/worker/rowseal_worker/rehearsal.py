"""A spare child walks through a step, so that it has copied the pages that most steps write to."""

import io
from typing import Any

import numpy as np
import pyarrow as pa

from rowseal_worker import notes, results, step, wire, world

CODE = """
df = execute_sql_query("SELECT")
result = df.groupby("key", as_index=False)["value"].sum()
"""


class Stand(wire.Channel):
    """Answers in the host's place, with a made-up table."""

    def __init__(self) -> None:
        ids = pa.array(np.arange(2000))
        days, keys = ids.cast(pa.int32()).cast(pa.date32()), pa.array(["a", "b", "c", "d"] * 500)
        table = pa.table({"id": ids, "key": keys, "day": days, "value": ids.cast(pa.float64())})
        self.body = io.BytesIO()
        with pa.ipc.new_stream(self.body, table.schema) as stream:
            stream.write_table(table)

    def send(self, header: dict[str, Any], body: bytes = b"") -> None:
        pass

    def receive(self) -> tuple[dict[str, Any], bytes]:
        return {"types": ["BIGINT", "VARCHAR", "DATE", "DOUBLE"]}, self.body.getvalue()


def rehearse() -> None:
    job = {"code": CODE, "skills": [], "audit": True, "allowed_imports": [], "seed": 0}
    own = step.Step(job, world.World(Stand(), [], ""))
    exec(own.prepare(), own.names)
    results.encode(own.names["result"])
    own.constants.note(own.names["result"], [])
    notes.noted.clear()
