"""What each job records in metrics.json. The names of the fields are its keys, which programs rely on.

Every file also has the keys of `runs.job.Provenance`. None is written as null, a tuple as a list, and a datetime as
"YYYY-MM-DD HH:MM". Shares and scores run from 0 to 1. Where the mapping units are polygons, each unit that fails in a
period counts as one landslide.
"""
