"""From program units to IR. The modules here call each other, as the grammar does."""
