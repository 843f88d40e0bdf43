"""A durable runtime for agents. It knows no groceries."""

from cabaz.runtime._errors import Critical, Degraded, Failure, NeedsUser, Transient

__all__ = ["Critical", "Degraded", "Failure", "NeedsUser", "Transient"]
