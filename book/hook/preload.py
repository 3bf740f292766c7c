"""What the process behind book/hook/kernels.py does once, so that no chapter has to."""

import gc
import io

import ipykernel.debugger  # noqa: F401  (every kernel loads it as it starts)
import numba
import scipy.signal  # noqa: F401
import seaborn  # noqa: F401  (and with it pyplot, pandas and most of SciPy)
from matplotlib.figure import Figure

import book.hook.kernels  # noqa: F401
import driftbook.forecast  # noqa: F401
import driftbook.lab  # noqa: F401
import driftbook.sweep  # noqa: F401
from driftbook.sources import source_of

numba.njit(lambda: 0)()  # Numba fills its registries on the first call
source_of(["driftbook.sweep"])  # finds the imports of the modules in a sweep's cache key
Figure().savefig(io.BytesIO(), format="png")  # loads the PNG writer

gc.freeze()  # no chapter's collections need to walk all of the above
gc.set_threshold(50_000)  # compiling and drawing make many objects, and few of them are garbage
