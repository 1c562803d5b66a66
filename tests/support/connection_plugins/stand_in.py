"""Reaches a machine of tests/support/machines.py."""

import subprocess
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: stand_in
short_description: Enter a private mount namespace
extends_documentation_fragment: [connection_pipelining]
options:
  root:
    description: The machine's folder.
    vars: [name: ansible_host]
"""


class Connection(ConnectionBase):
    transport = "stand_in"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        root = Path(self.get_option("root"))
        if not root.exists() or (root / "off").exists():
            raise AnsibleConnectionFailure("no answer")
        command = [root / "enter", "sh", "-c", cmd]
        done = subprocess.run(command, input=in_data or b"", capture_output=True)
        return done.returncode, done.stdout, done.stderr

    def put_file(self, in_path, out_path):
        self.exec_command(f"cat > '{out_path}'", Path(in_path).read_bytes())

    def fetch_file(self, in_path, out_path):
        Path(out_path).write_bytes(self.exec_command(f"cat '{in_path}'")[1])

    def close(self):
        pass
