"""From files to the lines that a compiler would see."""
