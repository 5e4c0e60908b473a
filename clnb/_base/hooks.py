"""Where a higher folder plugs into a lower one."""

from collections.abc import Callable

# Called as (launch, execute) for each launch that no tool listens to.
automatic_check: Callable[..., None] | None = None

# Called as (launch, error) when a queued launch has failed, to add the reason to the error.
explain_crash: Callable[..., None] | None = None
