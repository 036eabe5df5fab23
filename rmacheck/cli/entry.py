"""Where the process starts. It imports nothing at the top, so that an early Ctrl-C prints no traceback."""


def run(arguments: list[str] | None = None) -> int:
    try:
        from rmacheck.cli.main import main
    except KeyboardInterrupt:
        return 130
    return main(arguments)
