"""Figures. Each function draws on the axes `ax`, or on new ones, and returns them."""
