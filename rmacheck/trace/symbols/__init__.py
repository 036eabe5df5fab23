"""From recorded call paths to the user's files and lines."""
