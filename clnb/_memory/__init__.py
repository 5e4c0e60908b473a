"""Memory on a device, and transfers to and from it."""
