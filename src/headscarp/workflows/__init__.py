"""The public functions, one to a module and one for each command. None imports another."""
