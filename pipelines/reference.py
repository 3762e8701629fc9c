"""Rewrites the tables of properties in docs/ from the plugin, with the text that gst-inspect-1.0 shows.

A table follows the line `<!-- properties of ELEMENT -->`. Run it as `ninja -C build reference`.
"""

import argparse
import re
import sys
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

DOCS = Path(__file__).resolve().parent.parent / "docs"
TABLE = re.compile(r"^<!-- properties of (\w+) -->\n(?:\n?\|.*\n(?:\|.*\n)*)?", re.MULTILINE)


def default_of(spec: GObject.ParamSpec) -> str:
    """A property that is not set at construction is one whose absence means something."""
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return "read-only"
    value = spec.default_value if spec.flags & GObject.ParamFlags.CONSTRUCT else None
    if isinstance(value, str):
        return f"`{value}`"
    if isinstance(value, bool):
        return str(value).lower()
    return "unset" if value is None else f"{value:.15g}"


def rows_of(factory: Gst.ElementFactory) -> list[str]:
    """Without the properties of GStreamer's base classes."""
    element = factory.create(None)
    return [
        f"| `{spec.name}` | {default_of(spec)} | {spec.blurb.replace('|', '&#124;')} |\n"
        for spec in element.list_properties()
        if spec.owner_type == element.__gtype__
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a table is out of date")
    checks = parser.parse_args().check
    Gst.init(None)
    factories = Gst.Registry.get().get_feature_list_by_plugin("cufft")
    rows = {factory.name: rows_of(factory) for factory in factories}
    missing = {name for name in rows if rows[name]}
    faults = []

    def rewrite(table: re.Match[str]) -> str:
        name = table[1]
        if name not in rows:
            sys.exit(f"docs/ has a table for {name}, but the plugin in GST_PLUGIN_PATH has no such element")
        missing.discard(name)
        head = f"<!-- properties of {name} -->\n\n| Property | Default | Meaning |\n| --- | --- | --- |\n"
        return head + "".join(rows[name])

    for page in sorted(DOCS.glob("*.md")):
        text = page.read_text(encoding="utf-8")
        fresh = TABLE.sub(rewrite, text)
        if fresh != text and checks:
            faults.append(f"docs/{page.name} is out of date: run ninja -C build reference")
        elif fresh != text:
            page.write_text(fresh, encoding="utf-8")
    faults += [f"no page in docs/ has the line <!-- properties of {name} -->" for name in sorted(missing)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


sys.exit(main())
