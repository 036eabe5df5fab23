"""The runtime behind the `py.*` intrinsics that the Python front end calls."""
