"""Turns a trace into runs of events. Whatever is particular to a library or to a real run ends here."""
