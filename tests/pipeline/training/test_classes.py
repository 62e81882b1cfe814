import numpy as np

from headscarp.pipeline.training.classes import applicability_of, has_unlike_static


def test_applicability_has_the_codes_of_the_manual():
    unlike_static, unlike_rain = np.array([[0, 1, 0, 1], [0, 0, 1, 1]], bool)
    codes = applicability_of(unlike_static, unlike_rain)
    assert codes.tolist() == [1, 2, 3, 4]
    assert has_unlike_static(np.append(codes, np.nan)).tolist() == [*unlike_static, False]
