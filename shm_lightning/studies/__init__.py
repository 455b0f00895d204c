"""Trials on simulated frames."""
