"""From a recipe and samples to a fitted model, and all that its scores need to mean something."""
