"""From lines to statements, program units and expressions."""
