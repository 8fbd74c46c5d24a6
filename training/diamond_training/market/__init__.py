"""Makes the general model, from outside price lists, a price index and stated assumptions."""
