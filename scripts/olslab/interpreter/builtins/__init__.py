"""R's functions, by R package. Importing a module registers its functions."""

# The formula functions are registered first, because the other modules override some of them.
import olslab.interpreter.builtins.formula_functions

# isort: split
import olslab.interpreter.builtins.base.arithmetic
import olslab.interpreter.builtins.base.classes
import olslab.interpreter.builtins.base.conditions
import olslab.interpreter.builtins.base.control_flow
import olslab.interpreter.builtins.base.data_frames
import olslab.interpreter.builtins.base.environment
import olslab.interpreter.builtins.base.formatting
import olslab.interpreter.builtins.base.functionals
import olslab.interpreter.builtins.base.grouping
import olslab.interpreter.builtins.base.matrices
import olslab.interpreter.builtins.base.random
import olslab.interpreter.builtins.base.sets
import olslab.interpreter.builtins.base.strings
import olslab.interpreter.builtins.base.summaries
import olslab.interpreter.builtins.base.vectors
import olslab.interpreter.builtins.dplyr
import olslab.interpreter.builtins.knitr
import olslab.interpreter.builtins.modeling
import olslab.interpreter.builtins.readers
import olslab.interpreter.builtins.stats.aggregation
import olslab.interpreter.builtins.stats.contrast_matrices
import olslab.interpreter.builtins.stats.descriptive
import olslab.interpreter.builtins.stats.distributions
import olslab.interpreter.builtins.utils  # noqa: F401
from olslab.interpreter.registry import BUILTIN_REGISTRY as BUILTIN_REGISTRY
