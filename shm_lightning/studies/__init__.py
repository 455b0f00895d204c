"""Trials, sweeps of them, and the papers' tables."""
