"""Run a kernel that the simulator must be able to finish."""

import engines


def simulate(source, arguments, size=1, local=None, heard=None, **more):
    observers = [heard] if heard else []
    result = engines.simulate(
        source, *arguments, size=size, local=local, observers=observers, **more
    )
    assert result.stopped is None, (result.stopped.reason, result.stopped.what)
    return result


def faults_of(result):
    """Each fault's kind, and the work-items that met it."""
    return [(fault.kind, fault.lanes.items.tolist()) for fault in result.faults]
