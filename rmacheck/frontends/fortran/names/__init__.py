"""What is declared where, and which declaration a name means."""
