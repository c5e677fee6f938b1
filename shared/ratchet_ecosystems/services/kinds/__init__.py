"""Each kind of service: how it is recognised, and how it starts. Start at `kind`."""
