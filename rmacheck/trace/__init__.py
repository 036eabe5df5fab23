"""The tracer: runs a job under a recording shim, and reads what it recorded as events."""
