"""From a bundle's files to the objects that install it: load, validate, render, process. No Django and no network."""
