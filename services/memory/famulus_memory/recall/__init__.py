"""From a query to ranked messages and the block that a model gets. No model is called."""
