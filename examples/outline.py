"""Prints a JSON document as indented text, with a table for each list of records. It has faults, to be found."""

import json


def convert(text):
    return "\n".join(lines(json.loads(text)))


def lines(value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{key[0].upper()}{key[1:]}:"
            yield from (f"  {line}" for line in lines(item))
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        yield from table(value)
    elif isinstance(value, list):
        yield from (f"- {line}" for item in value for line in lines(item))
    else:
        yield str(value)


def table(records):
    columns = list(dict.fromkeys(key for record in records for key in record))
    yield " | ".join(columns)
    for record in records:
        yield " | ".join(cell(record.get(column, "")) for column in columns)


def cell(value):
    return ", ".join(value) if isinstance(value, list) else str(value)
