"""Arrays that pass from numpy to Arrow, against Arrow's own conversion."""

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from worksheet.runs.cells import as_arrow


@given(
    arrays(st.sampled_from([bool, np.int32, np.int64, np.float64]), st.integers(0, 20)),
    st.sampled_from([1, 2, -1]),
)
def test_an_array_keeps_its_values_whatever_its_layout(values, step):
    values = np.nan_to_num(values)[::step]
    assert as_arrow(values).equals(pa.array(values))
