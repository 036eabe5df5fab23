"""A witness as an SVG timeline: ranks side by side, and time running down."""
