"""Tiny inputs for the kernels of the readers and writers."""

from engine.formats.json_trees import write_json_trees
from engine.formats.penn import read_penn
from engine.formats.strings import pack_spaced
from engine.sample import Sample


def warm_up() -> None:
    write_json_trees(read_penn(b"(S (N a) (V b))", []))
    pack_spaced(b"a,b", "prose")
    Sample.of(["a"], ["b"]).contradiction()
