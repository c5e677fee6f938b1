"""Jobs made of several runs: threads, optimize and observe. Start at app.py."""
