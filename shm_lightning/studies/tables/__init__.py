"""The papers' tables, each beside what its paper's text gives."""
