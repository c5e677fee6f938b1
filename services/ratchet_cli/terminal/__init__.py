"""Progress, reports, shared flags and exit statuses. Start at report.py."""
