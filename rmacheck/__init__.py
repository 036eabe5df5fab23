"""A correctness checker for MPI one-sided communication. docs/python-api.md describes the names in `__all__`."""

__version__ = "0.1.0"

__all__ = [
    "Check",
    "Finding",
    "Location",
    "Note",
    "Report",
    "RmacheckError",
    "Severity",
    "Skipped",
    "Undecided",
    "check_trace",
    "event_graph",
    "scan_paths",
]

# Every command starts here, so nothing is imported until a name is used: not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from rmacheck.jobs.library import check_trace, event_graph, scan_paths
    from rmacheck.model.errors import RmacheckError
    from rmacheck.model.findings import Check, Finding, Note, Report, Severity, Skipped, Undecided
    from rmacheck.model.location import Location
else:

    def __getattr__(name):
        from importlib import import_module

        for home in ("model.errors", "model.findings", "jobs.library") if name in __all__ else ():
            if hasattr(module := import_module(f"rmacheck.{home}"), name):
                return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__all__]
