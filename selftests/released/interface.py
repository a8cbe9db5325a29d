#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Print what a compiled program relies on in today's headers, a fact on each line."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HEADERS = [
    *sorted(Path("userspace/include/gpusched").glob("*.h")),
    Path("include/uapi/linux/gpusched.h"),
    Path("userspace/claims/protocol.h"),
]
INCLUDES = "".join(f'#include "{header.resolve()}"\n' for header in HEADERS)
CLANG = ["clang", "-Iinclude/uapi", "-Iuserspace/include", "-w", "-x", "c", "-"]
OURS = re.compile(r"(?i)gpusched_|message_|claim_re|hello$|protocol_version$")
MAY_CHANGE = {"GPUSCHED_API", "GPUSCHED_ATTR_MAX"}

Node = dict[str, Any]


def clang(source: str, *flags: str) -> str:
    return subprocess.check_output([*CLANG, *flags], input=source, text=True)


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def constant(name: str, is_text: bool = False) -> str:
    if is_text:
        return f'printf("constant {name} %s\\n", {name});'
    return f'printf("constant {name} %lld\\n", (long long)({name}));'


def layout(record: Node) -> Iterator[str]:
    name, fields = record["name"], children(record, "FieldDecl")
    # Only a struct that starts with its size may grow.
    if fields and fields[0]["name"] != "size":
        yield f'printf("size {name} %zu\\n", sizeof(struct {name}));'
    for field in fields:
        # A reserved field is there to be renamed.
        if not field["name"].startswith("reserved"):
            yield (
                f'printf("field {name}.{field["name"]} %zu {field["type"]["qualType"]}\\n",'
                f" offsetof(struct {name}, {field['name']}));"
            )


def statements() -> Iterator[str]:
    tree = json.loads(clang(INCLUDES, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    for node in tree["inner"]:
        if node["kind"] == "EnumDecl":
            names = [value["name"] for value in children(node, "EnumConstantDecl")]
            yield from (constant(n) for n in names if OURS.match(n) and n not in MAY_CHANGE)
        elif not OURS.match(node.get("name", "")):
            continue
        elif node["kind"] == "RecordDecl":
            yield from layout(node)
        elif node["kind"] in ("FunctionDecl", "TypedefDecl"):
            kind = "function" if node["kind"] == "FunctionDecl" else "type"
            yield f'puts("{kind} {node["name"]} {node["type"]["qualType"]}");'
    macros = dict(re.findall(r"(?m)^#define (\w+) (.+)$", clang(INCLUDES, "-dM", "-E")))
    for name, value in macros.items():
        if OURS.match(name) and name not in MAY_CHANGE:
            yield constant(name, is_text='"' in macros.get(value, value))


def facts() -> list[str]:
    source = f"{INCLUDES}#include <stdio.h>\nint main(void) {{ {' '.join(statements())} }}"
    with tempfile.TemporaryDirectory() as folder:
        clang(source, "-o", f"{folder}/facts")
        return sorted(set(subprocess.check_output([f"{folder}/facts"], text=True).splitlines()))


if __name__ == "__main__":
    print("\n".join(facts()))
