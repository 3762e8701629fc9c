"""Runs the unittest cases of one file and reports them as TAP: tap.py FILE [PATTERN ...]."""

import fnmatch
import importlib
import sys
import unittest
from pathlib import Path


def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


path, patterns = Path(sys.argv[1]), sys.argv[2:] or ["*"]
sys.path.insert(0, str(path.parent))
loaded = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(path.stem))
named = [(case.id().partition(".")[2], case) for case in cases(loaded)]
chosen = [(name, case) for name, case in named if any(fnmatch.fnmatch(name, p) for p in patterns)]
print(f"1..{len(chosen)}")
any_failed = False
for number, (name, case) in enumerate(chosen, 1):
    result = unittest.TestSuite([case]).run(unittest.TestResult())
    skip = f" # SKIP {result.skipped[0][1]}" if result.skipped and result.wasSuccessful() else ""
    print(f"{'ok' if result.wasSuccessful() else 'not ok'} {number} - {name}{skip}", flush=True)
    for part, trace in result.errors + result.failures:
        print("\n".join(f"# {line}" for line in f"{part}\n{trace}".splitlines()), flush=True)
    any_failed |= not result.wasSuccessful()
sys.exit(any_failed)
