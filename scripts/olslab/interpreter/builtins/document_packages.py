"""Import the builtins that only documents need, so that a class's questions do not load them."""

import olslab.interpreter.builtins

# isort: split
import olslab.interpreter.builtins.base.table_operations
import olslab.interpreter.builtins.base.workspaces
import olslab.interpreter.builtins.contributed.aod
import olslab.interpreter.builtins.contributed.discriminants
import olslab.interpreter.builtins.contributed.leaps
import olslab.interpreter.builtins.contributed.neighbors
import olslab.interpreter.builtins.contributed.partitions
import olslab.interpreter.builtins.stats.influence
import olslab.interpreter.builtins.tidymodels.tune
import olslab.interpreter.builtins.tidyverse.nesting
import olslab.interpreter.builtins.tidyverse.strings  # noqa: F401
