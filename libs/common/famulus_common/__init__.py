"""What every service shares: the bus, contracts, settings, storage, logs and the host."""
