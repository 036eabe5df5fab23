"""The commands, with their options and settings."""
