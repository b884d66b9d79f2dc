"""Runs PandasAI's chat with a fake model and no sandbox. Each line in is code; each line out is its shape."""

import importlib.metadata
import json
import sys

import pandasai
from pandasai.llm.fake import FakeLLM

model = FakeLLM()  # a table keeps the model of its first chat, so this one is given each script in turn
pandasai.config.set({"llm": model, "save_logs": False})
sales = pandasai.read_csv(sys.argv[1])
print(json.dumps(importlib.metadata.version("pandasai")), flush=True)
for line in sys.stdin:
    model._output = json.loads(line).replace("FROM sales", f"FROM {sales.schema.name}")
    answer = sales.chat("What did each category sell?")
    assert answer.type == "dataframe", answer
    print(json.dumps(answer.value.shape), flush=True)
