"""The plugins that ship with surprise-live, found through entry points like any others."""
