"""Prints the failures, the reasons for skips and the totals of the TAP in one of Meson's JSON test logs."""

import json
import sys
from collections import Counter

passed, failed, skipped = 0, 0, Counter()
with open(sys.argv[1], encoding="utf-8") as log:
    for program in map(json.loads, log):
        failed_before = failed
        for line in program.get("stdout", "").splitlines():
            if line.startswith("ok ") and " # SKIP " in line:
                skipped[line.partition(" # SKIP ")[2]] += 1
            elif line.startswith("ok "):
                passed += 1
            else:
                failed += line.startswith("not ok ")
                if line.startswith(("not ok ", "# ")):
                    print(f"{program['name']}: {line}")
        if program["result"] not in ("OK", "SKIP"):
            print(f"{program['name']}: {program['result']}\n{program.get('stderr', '')[-20000:]}")
            failed += failed == failed_before  # It crashed or hung between cases.

for reason, count in skipped.items():
    print(f"{count} skipped: {reason}")
print(f"{passed} passed, {failed} failed, {skipped.total()} skipped")
sys.exit(failed > 0 or passed == 0)
