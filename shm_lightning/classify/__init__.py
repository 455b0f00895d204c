"""Classifiers of damage states."""
