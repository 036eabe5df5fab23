"""What can be known of the IR without running it: control flow, calls, effects and window families."""
