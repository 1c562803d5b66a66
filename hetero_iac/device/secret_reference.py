"""How a switch's `extra` refers to a secret, for the compiler and the device alike."""

import re

REFERENCE = re.compile(r"\$\{((?:env|file):[^}\n]*)\}")
