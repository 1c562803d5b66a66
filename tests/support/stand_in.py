"""Runs a stand-in for a vendor's programs: a module with `run(state, root, *words)`.

That returns what the program prints, and refuses as a program does, by `sys.exit`. As a script,
this takes the module's name and the command, on the machine whose folder is $MACHINE.
"""

import fcntl
import json
import os
import sys
from importlib import import_module
from pathlib import Path


def call(module, state, root, words):
    """The exit status, the output and the errors. The command joins the state's `calls`."""
    command = " ".join(words)
    state["calls"].append(command)
    try:
        if state.get("failing") and state["failing"] in command:
            sys.exit("the stand-in was told to fail")
        output = module.run(state, root, *words)
    except SystemExit as stop:
        return (stop.code, "", "") if isinstance(stop.code, int) else (1, "", f"{stop.code}\n")
    return 0, "" if output is None else f"{output}\n", ""


def main(module_name, *words):
    root = Path(os.environ["MACHINE"])
    with (root.parent / "state.json").open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        status, output, errors = call(import_module(module_name), state, root, words)
        file.seek(0)
        file.truncate()
        json.dump(state, file)
    sys.stdout.write(output)
    sys.stderr.write(errors)
    sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
