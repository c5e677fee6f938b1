"""Which services a project needs, from reading its repository. Start at `needs`."""
