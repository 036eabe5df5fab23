"""What a project consists of: its folder, its settings, its files, and the flags of each."""
