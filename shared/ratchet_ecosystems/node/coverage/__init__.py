"""Line coverage: V8's own, through source maps, and lcov. Start at traced.py."""
