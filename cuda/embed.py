"""Writes a C file that holds the given source files as strings: embed.py OUTPUT SOURCE..."""

import sys
from pathlib import Path


def main(output: Path, sources: list[Path]) -> None:
    names = ", ".join(f'"{source.name}"' for source in sources)
    escaped = ("".join(f"\\{byte:03o}" for byte in source.read_bytes()) for source in sources)
    texts = ",\n".join(f'"{text}"' for text in escaped)
    output.write_text(
        f"const int gst_cufft_source_count = {len(sources)};\n"
        f"const char *const gst_cufft_source_names[] = {{ {names} }};\n"
        f"const char *const gst_cufft_source_texts[] = {{\n{texts}\n}};\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
