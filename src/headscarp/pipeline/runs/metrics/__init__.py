"""What each job records in metrics.json. The names of the fields are its keys, which programs rely on."""
