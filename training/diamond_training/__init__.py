"""Makes the models that diamond_pricer serves, and runs the study that compares their algorithms."""
