"""Recording stand-ins for the vendors' CLIs, written from their manuals.

They show what the program runs and how it meets failure, not that a real switch would agree.
"""
