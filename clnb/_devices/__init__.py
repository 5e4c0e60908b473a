"""Find the devices, choose one, and keep a worker running for it."""
