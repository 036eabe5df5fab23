"""Builds programs so that the tracer sees their loads and stores, and how their threads synchronize."""
