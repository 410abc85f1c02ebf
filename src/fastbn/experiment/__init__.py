"""The study: given the same data, which score picks the simpler network, and at what price?

After Liu Xiaoliang, "The effect of the Bayes score and the BIC score on the complexity of learned simple
Bayesian networks" (2016), DOI 10.13535/j.cnki.11-4406/n.2016.18.094.
"""

from fastbn.experiment._complexities import complexities
from fastbn.experiment._runner import run
from fastbn.experiment._study import Study

__all__ = ["Study", "complexities", "run"]
