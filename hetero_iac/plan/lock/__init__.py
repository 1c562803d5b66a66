"""The lock: every allocation, as records, as text and on disk."""

# The records and the plan's model use each other's types, which resolves only in this order.
import hetero_iac.plan.model  # noqa: F401
