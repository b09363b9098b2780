"""Functions of the packages that are used with dplyr. Importing a module registers them."""
