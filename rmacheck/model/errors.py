"""The one exception that reaches users."""


class RmacheckError(Exception):
    """rmacheck cannot do its job. The message is one line that says what to do."""
