"""Finds a short list of name patterns that covers the functions which ran, and few that did not.

Whole names would not do: they hold hashes, which change with any dependency.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

# One more pattern is worth this many bytes of code that never runs.
PATTERN_COST = 6000
# Rust's v0 mangling writes a name as its length and then its letters. The other tokens here merely hold digits.
TOKEN = re.compile(r"Cs[^_]+_|[BsLG][^_]{0,3}_|K[a-z][0-9a-f]+_|0|(\d+)")
NAMES_IN_PAIRS = 12


def words(symbol: str) -> Iterator[str]:
    end = 0
    while token := TOKEN.search(symbol, end):
        end = token.end()
        if token[1]:
            end += int(token[1]) + symbol.startswith("_", end)
            yield symbol[token.start() : end]


def cover(sizes: dict[str, int], hot: set[str]) -> list[str]:
    spelt = {symbol: list(dict.fromkeys(words(symbol))) for symbol in sizes if symbol.startswith("_R")}
    having: defaultdict[str, set[str]] = defaultdict(set)
    for symbol, names in spelt.items():
        for name in names:
            having[name].add(symbol)

    matches: dict[str, set[str]] = {}
    for symbol in sorted(hot & spelt.keys()):
        names = spelt[symbol][:NAMES_IN_PAIRS]
        matches.update((name, having[name]) for name in names)
        for first, second in combinations(names, 2):
            if (pair := f"{first}*{second}") not in matches:
                both = having[first] & having[second]
                matches[pair] = {other for other in both if other.find(first) < other.rfind(second)}

    left, taken = hot & spelt.keys(), set(hot)
    chosen: list[str] = []

    def cost(pattern: str) -> float:
        waste = sum(sizes[symbol] for symbol in matches[pattern] - taken)
        return (PATTERN_COST + waste) / len(matches[pattern] & left)

    queue = sorted((cost(pattern), pattern) for pattern in matches)
    while left and queue:
        _, pattern = heapq.heappop(queue)
        if matches[pattern].isdisjoint(left):
            continue
        if queue and (now := cost(pattern)) > queue[0][0]:
            heapq.heappush(queue, (now, pattern))
        else:
            chosen.append(f"*{pattern}*")
            taken |= matches[pattern]
            left -= matches[pattern]
    ran, covered = (sum(sizes[symbol] for symbol in symbols) >> 10 for symbols in (hot, taken))
    print(f"{ran} KiB of code ran, and {len(chosen)} patterns cover {covered} KiB")
    return sorted(chosen)
