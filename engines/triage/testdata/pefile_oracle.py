"""Prints what pefile makes of each file, as a line of JSON.

With --work it prints nothing, and does what triage's speed is compared with: a full
parse, three hashes, imphash and the entropy of each section.
"""

import hashlib
import json
import sys

import pefile


def text(value: bytes | None) -> str:
    return (value or b"").split(b"\0")[0].decode(errors="backslashreplace")


def listing(path: str) -> dict[str, object]:
    pe = pefile.PE(path, max_symbol_exports=1 << 20)
    exports = pe.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(pe, "DIRECTORY_ENTRY_EXPORT") else []
    return {
        "Imphash": pe.get_imphash(),
        "Sections": [f"{text(s.Name)} {s.PointerToRawData} {s.SizeOfRawData}" for s in pe.sections],
        "Entropy": [s.get_entropy() for s in pe.sections],
        "Imports": [
            f"{text(library.dll)} {text(entry.name) or f'ord{entry.ordinal}'}"
            for library in getattr(pe, "DIRECTORY_ENTRY_IMPORT", [])
            for entry in library.imports
        ],
        "Exports": [f"{e.ordinal} {text(e.name)} {text(e.forwarder)}" for e in exports],
    }


def work(path: str) -> None:
    with open(path, "rb") as file:
        data = file.read()
    for algorithm in ("md5", "sha1", "sha256"):
        hashlib.new(algorithm, data).hexdigest()
    pe = pefile.PE(data=data)
    pe.get_imphash()
    for section in pe.sections:
        section.get_entropy()


def main(arguments: list[str]) -> None:
    if arguments[0] == "--work":
        for path in arguments[1:]:
            work(path)
    else:
        for path in arguments:
            print(json.dumps(listing(path)))


if __name__ == "__main__":
    main(sys.argv[1:])
