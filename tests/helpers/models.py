"""A table to fit, and altered copies of a model file."""

import zipfile

from sklearn.datasets import make_classification

TABLE, SLID = make_classification(6000, 8, n_informative=4, flip_y=0.35, class_sep=0.6, random_state=0)
TRAIN, TEST = slice(4000), slice(4000, None)


def altered(path, change):
    """A copy of the file, after `change` has had its members."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path.with_name("altered.headscarp"), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path.with_name("altered.headscarp")
