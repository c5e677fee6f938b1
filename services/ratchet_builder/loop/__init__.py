"""Ask an author, have the judge verify, and let the breaker decide. Start at mend.py."""
