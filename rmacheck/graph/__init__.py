"""From event streams to epochs, completion, matching and order."""
