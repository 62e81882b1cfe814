import numpy as np

from headscarp.models.envelope import Envelope


def test_an_unseen_or_unknown_class_is_unlike_the_training_data():
    envelope = Envelope.of(np.array([[0.0], [2.0]]), [True], [True])
    assert envelope.is_outside(np.array([[[0, 1, 2, np.nan]]])).tolist() == [[False, True, False, True]]
