"""Rust: crates, cargo test, rustfmt and clippy. Start at ecosystem.py."""
