import numpy as np
from numpy.typing import NDArray

from fastbn._scores.parent_sets.sets import ParentSets

def undominated(sets: ParentSets) -> NDArray[np.bool_]: ...
