"""How the service runs: its processes, its models, and the scheduling of work."""
