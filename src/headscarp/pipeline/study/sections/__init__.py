"""The keys of a study file, their types and their limits: a module for each section."""
