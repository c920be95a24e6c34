"""Sound as a source. Its libraries are imported only by the modules that need them."""
