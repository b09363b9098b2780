"""Import the modules of the modeling packages and the tidyverse, which registers their builtins."""

import olslab.interpreter.builtins.boot
import olslab.interpreter.builtins.broom
import olslab.interpreter.builtins.car
import olslab.interpreter.builtins.effectsize
import olslab.interpreter.builtins.emmeans
import olslab.interpreter.builtins.lmtest
import olslab.interpreter.builtins.mass
import olslab.interpreter.builtins.pwr
import olslab.interpreter.builtins.sandwich
import olslab.interpreter.builtins.stats.anova
import olslab.interpreter.builtins.stats.extractors
import olslab.interpreter.builtins.stats.fitting
import olslab.interpreter.builtins.stats.generalized
import olslab.interpreter.builtins.stats.group_tests
import olslab.interpreter.builtins.stats.htest
import olslab.interpreter.builtins.stats.prediction
import olslab.interpreter.builtins.stats.tukey
import olslab.interpreter.builtins.tidyverse.gt
import olslab.interpreter.builtins.tidyverse.scales
import olslab.interpreter.builtins.tidyverse.tibble
import olslab.interpreter.builtins.tidyverse.tidyr  # noqa: F401
