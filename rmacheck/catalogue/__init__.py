"""The rules as users know them: one page each."""
