"""Numerical integration over the one unknown number of a component."""
