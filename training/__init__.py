"""Makes the nucleus model. See README.md in this folder."""
