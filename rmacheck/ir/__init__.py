"""The language-neutral form of a program: functions as control-flow graphs."""
