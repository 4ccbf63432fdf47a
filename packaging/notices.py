"""Prints the licences of the crates that go into the executable and its plugins."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

tree = ["cargo", "tree", "--locked", "--workspace", "--edges=normal", "--prefix=none", "--format={p}"]
targets = [f"--target={target}" for target in ("host-tuple", "wasm32-wasip2")]
used = {" ".join(line.split()[:2]) for line in subprocess.check_output(tree + targets, text=True).splitlines()}
metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--locked", "--format-version=1"]))

crates_by_text: defaultdict[str, list[str]] = defaultdict(list)
for package in metadata["packages"]:
    name = f"{package['name']} v{package['version']}"
    if package["source"] and name in used:
        files = sorted(Path(package["manifest_path"]).parent.iterdir())
        notices = [it for it in files if it.is_file() and it.name.upper().startswith(("LICEN", "COPYING", "NOTICE"))]
        texts = [notice.read_text(errors="replace").strip() for notice in notices]
        for text in texts or [f"Licensed under {package['license']}."]:
            crates_by_text[text].append(f"{name} ({package['repository']})")

for text, crates in crates_by_text.items():
    print("=" * 80, *crates, "", text, "", sep="\n")
