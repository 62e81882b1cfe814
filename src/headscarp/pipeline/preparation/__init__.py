"""The plan of a study, what it costs, and the training data that it leads to."""
