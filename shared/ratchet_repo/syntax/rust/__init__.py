"""What reading tells about Rust. Start at syntax.py."""
