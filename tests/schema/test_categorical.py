import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from nearkin.schema.categorical import UNSEEN, Categorical
from nearkin.schema.notation import Notation


@pytest.mark.parametrize(
    ("categories", "tokens", "cells", "codes"),
    [
        (("east", "2"), (), [" EAST ", 2, 2.0, "2.0", "moon", 7], [0, 1, 1, 1, UNSEEN, UNSEEN]),
        (("east",), (), [None, "", " ", "NA", "?", "null"], [nan] * 6),
        (("EU", "NA"), (), ["NA", "na", "?"], [1, 1, nan]),
        (("K", "Na"), (), ["Na", " Na ", "NA", "na"], [1, 1, nan, nan]),
        (("east", "west"), ("East", "-9"), ["east", "-9,0", -9.0, "west"], [nan, nan, nan, 1]),
        (("250.10", "1e+10"), (), [250.1, 1e10, "250.1"], [0, 1, UNSEEN]),
    ],
    ids=["spellings", "markers", "a marker as a category", "sodium", "tokens", "stored numbers"],
)
def test_what_a_cell_means(categories, tokens, cells, codes):
    assert_array_equal(Categorical(categories).parse_column(cells, Notation(tokens)), codes)
