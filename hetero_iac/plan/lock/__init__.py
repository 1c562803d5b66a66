"""The lock: every allocation, as records, as text and on disk."""
