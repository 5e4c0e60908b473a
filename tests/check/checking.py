import clnb


def checked(source, launch):
    """The report on the kernel `k`. The simulator is the real device too: it builds fastest."""
    program = clnb.build(source, device=clnb.devices(platform="clnb")[0], options="-w")
    with clnb.check() as report:
        launch(program["k"])
    return report
