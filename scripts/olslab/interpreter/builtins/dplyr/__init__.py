"""Functions of the R package dplyr. Importing a module registers its functions."""

import olslab.interpreter.builtins.dplyr.columns
import olslab.interpreter.builtins.dplyr.joins
import olslab.interpreter.builtins.dplyr.rows
import olslab.interpreter.builtins.dplyr.summaries
import olslab.interpreter.builtins.dplyr.vectors  # noqa: F401
