"""A device for steps to run on without root: a folder for its files, and a table of commands."""

import shlex

from hetero_iac.device.commands import Completed
from hetero_iac.device.context import Device


class CommandTable:
    """Answers commands from a table, and fails the test at any command that is not in it.

    An answer is the command's output, a Completed, or a function that gives one of these. A list
    of answers is used up in turn, and its last one stays.
    """

    def __init__(self, answers=None):
        self.answers, self.calls = dict(answers or {}), []

    def __call__(self, words, stdin, timeout):
        command = shlex.join(words)
        self.calls.append(command)
        assert command in self.answers, f"the table has no `{command}`"
        answer = self.answers[command]
        if isinstance(answer, list):
            answer, self.answers[command] = answer[0], answer[1:] or answer
        if callable(answer):
            answer = answer()
        return answer if isinstance(answer, Completed) else Completed(0, answer or "")


def failure(complaint="", status=1):
    return Completed(status, errors=complaint)


def write_files(root, files):
    """Contents by absolute path on the device. A value that starts with "-> " is a link."""
    for name, text in files.items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        if str(text).startswith("-> "):
            path.symlink_to(text.removeprefix("-> "))
        else:
            path.write_text(str(text))


def fake_device(root, commands=None, files=None, **settings):
    write_files(root, {"/proc/sys/kernel/random/boot_id": "first\n"} | (files or {}))
    runner = commands if callable(commands) else CommandTable(commands)
    return Device(**{"name": "n1", "estate": "test"} | settings, runner=runner, root=root)
