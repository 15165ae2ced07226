"""Facts, entities and notes: what is made from the owner's words."""
