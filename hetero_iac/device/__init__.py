"""The one program that runs on devices. It needs Python 3.8 and the standard library alone.

It is installed as the package `hetero_device`, so its modules import each other relatively.
"""

REVISION = 1
"""Raise this when the program's behaviour changes, so that the next update reaches every device."""
