"""Figures in matplotlib. They draw from a Portrait or an Overview, and never connect."""
