"""The turn loop, and the only client of the model."""
