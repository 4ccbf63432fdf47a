#!/usr/bin/env python3
"""Rewrites hot.ld, which has the linker put the functions that a gateway runs side by side.

The system loads code in blocks, so a gateway whose functions lie scattered holds most of the executable in memory.
A stale list costs only memory. To refresh it, on x86-64 Linux:

    cargo rustc --release --bin openclaw -- -Cstrip=none
    target/release/openclaw plugins build plugins/echo -o /tmp/echo.wasm
    host/cli/layout/record.py target/release/openclaw /tmp/echo.wasm
"""

import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from patterns import cover
from tracer import trace
from workload import Home


def functions(executable: Path) -> dict[int, tuple[str, int]]:
    """The name and size of the function at each address."""
    rows = (line.split() for line in subprocess.check_output(["nm", "-S", executable], text=True).splitlines())
    return {int(row[0], 16): (row[3], int(row[1], 16)) for row in rows if len(row) == 4 and row[2] in "tT"}


def main() -> None:
    executable, echo = (Path(argument).resolve() for argument in sys.argv[1:])
    known = functions(executable)
    ran: set[int] = set()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), executable, echo)
        for command, drive in [(["gateway", "run"], home.use_gateway), (["skills", "list", "--json"], None)]:
            ran |= trace([str(executable), *command], home.env, known.keys(), drive)
    patterns = cover(dict(known.values()), {known[address][0] for address in ran})
    listed = textwrap.fill(" ".join(f".text.{pattern}" for pattern in patterns), 120, break_long_words=False)
    script = f"/* Written by record.py. */\nSECTIONS {{ .text.hot : {{ *(\n{listed}\n) }} }} INSERT BEFORE .text;\n"
    Path(__file__).with_name("hot.ld").write_text(script)


if __name__ == "__main__":
    main()
