"""Advice on one position: its best lines, each with its chance of a win."""
