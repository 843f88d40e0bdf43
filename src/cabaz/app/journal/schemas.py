"""The records that other programs read, and their JSON Schemas."""

from typing import Any

from pydantic import BaseModel

from cabaz.agents import follow_ups, tools
from cabaz.agents.coordinator import shopping
from cabaz.agents.state import Review
from cabaz.runtime import Event, GraphRecord, Tool, ToolRecord

RECORDS: dict[str, type[BaseModel]] = {
    "graph": GraphRecord,
    "state": Review,
    "tool": ToolRecord,
    "trace": Event,
}


def schema(record: str) -> dict[str, Any]:
    """Return a record's JSON Schema. It allows unknown fields, since later releases add some."""
    found = RECORDS[record].model_json_schema(mode="serialization")
    for part in (found, *found.get("$defs", {}).values()):
        part.pop("additionalProperties", None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **found}


def description() -> dict[str, list[BaseModel]]:
    """Return the records of the graphs that touch the cart, and of every tool that they call."""
    return {
        "graphs": [graph.record() for graph in (shopping, follow_ups.approval, follow_ups.undo)],
        "tools": [each.record() for each in vars(tools).values() if isinstance(each, Tool)],
    }
