"""What only calls on symmetric memory can get wrong."""
