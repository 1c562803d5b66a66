"""Runs on a device: unpacks the program that comes on standard input, and prints its answer."""

import json
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory


def main(entry_module: str) -> None:
    message = json.load(sys.stdin)
    with TemporaryDirectory(prefix="hetero-iac-") as folder:
        for name, text in message["program"].items():
            path = Path(folder, "hetero_device", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        sys.path.insert(0, folder)
        answer = import_module(f"hetero_device.{entry_module}").answer(message)
    print(f"\n{json.dumps(answer)}")  # a login script may have left its last line open


if __name__ == "__main__":
    main(sys.argv[1])
