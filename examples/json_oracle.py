"""An oracle for `gramloom learn examples/documents --oracle-python examples/json_oracle.py:check`."""

import json


def check(text):
    json.loads(text)
