"""The order of keys, against Python's own sort."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from worksheet.engine.numbering import stable_order


@given(st.lists(st.integers(0, 5) | st.integers(0, 2**62)))
def test_ties_stay_in_their_order(keys):
    assert stable_order(np.array(keys, np.int64)).tolist() == sorted(range(len(keys)), key=keys.__getitem__)
