# A course in regression, on data sets that ship with olslab. Build it with `olslab run`.
# Each entry gets a directory under results/. Change `data` and `formula`, and the lesson follows.
# The entries with a `focus` are read in order: a concept is explained in the first that needs it.
analyses:
  week01_mean:
    title: The mean as a model
    focus: mean
    data: morley
    formula: Speed ~ 1
    null_value: 792.458 # the speed of light, less 299,000 km/s
    sample: { n: 12, seed: 1 }
    sections: [data, by_hand, effects, conclusions]
  week02_pairs:
    title: Paired differences
    focus: mean
    data: sleep_pairs
    formula: I(hyoscine - hyoscyamine) ~ 1
    sections: [data, by_hand, effects, conclusions]
  week03_line:
    title: A straight line
    focus: line
    data: cars
    formula: dist ~ speed
    formats: [slides, qmd]
    text:
      opening: A faster car needs more road to stop. How much more?
  week04_two_groups:
    title: Two groups
    focus: groups
    data: ToothGrowth
    formula: len ~ supp
    subset: dose == 1
    sections: [data, by_hand, fit, effects, conclusions]
  week05_several:
    title: Several predictors
    focus: multiple
    data: swiss
    formula: Fertility ~ Education + Catholic + Agriculture
    sections: [data, by_hand, fit, crosscheck, effects, conclusions]
  week06_product:
    title: When one slope depends on another predictor
    focus: interaction
    data: mtcars
    formula: mpg ~ wt * hp
    sections: [data, by_hand, fit, effects, conclusions]
  week07_logs:
    title: Logarithms
    focus: logarithms
    data: trees
    formula: log(Volume) ~ log(Girth)
    sections: [data, by_hand, effects, intervals, conclusions]
  week08_curve:
    title: A curve
    focus: curve
    data: airquality
    formula: Ozone ~ poly(Wind, 2)
    sections: [data, by_hand, effects, diagnostics, conclusions]
  week09_one_factor:
    title: Several groups
    focus: groups
    data: PlantGrowth
    formula: weight ~ group
    contrasts: { group: { treated: [-2, 1, 1], second: [0, -1, 1] } }
    sections: [data, by_hand, fit, effects, conclusions]
  week10_two_factors:
    title: Two factors
    focus: interaction
    data: warpbreaks
    formula: breaks ~ wool * tension
    sections: [data, by_hand, effects, conclusions]
  week11_covariate:
    title: Groups and a covariate
    focus: groups
    data: mtcars
    formula: mpg ~ wt + factor(cyl)
    sections: [data, by_hand, fit, effects, conclusions]
  week12_weights:
    title: Weights
    focus: weights
    data: cars
    formula: dist ~ speed
    weights: 1 / speed^2
    sections: [data, by_hand, effects, intervals, conclusions]
  week13_rivals:
    title: Rival models, and the next study
    focus: multiple
    data: LifeCycleSavings
    formula: sr ~ pop15 + pop75 + ddpi
    compact: sr ~ pop15 + pop75
    rivals: [sr ~ pop15, sr ~ pop15 + pop75 + dpi + ddpi]
    sample_size: { power: 0.8 }
    sections: [data, by_hand, effects, conclusions]
  week14_matrix:
    title: The matrix form
    focus: matrix
    data: trees
    formula: Volume ~ Girth + Height
    sample: { n: 10, seed: 2 }
    sections: [data, fit, conclusions]
  week15_influence:
    title: Influential rows, and what to do about them
    focus: influence
    data: stackloss
    formula: stack.loss ~ Air.Flow + Water.Temp + Acid.Conc.
    sections: [data, fit, conclusions]
  week16_collinearity:
    title: Predictors that move together
    focus: collinearity
    data: longley
    formula: Employed ~ GNP + Unemployed + Population
    labels: { Employed: employment, Unemployed: unemployment, Population: population }
    sections: [data, fit, conclusions]
  week17_selection:
    title: Choosing a model by cross-validation
    focus: selection
    data: mtcars
    formula: mpg ~ wt + hp
    rivals: [mpg ~ wt, mpg ~ wt + hp + disp + drat + qsec, mpg ~ .]
    sections: [data, conclusions]
  week18_bootstrap:
    title: The bootstrap and the permutation test
    focus: bootstrap
    data: mtcars
    formula: mpg ~ qsec
    labels: { qsec: quarter-mile time }
    units: { qsec: s }
    sections: [data, conclusions]
  week19_odds:
    title: Odds and the odds ratio
    focus: logistic
    data: infert
    formula: case ~ I(spontaneous > 0)
    labels: { I(spontaneous > 0): any earlier miscarriage }
    family: binomial
    sections: [data, by_hand, fit, crosscheck, effects, conclusions]
    text:
      after_data: >-
        The study chose about two controls for each case, so the share of cases says nothing about
        how common infertility is. An odds ratio survives such sampling, which is why medicine uses it.
  week20_classification:
    title: Logistic regression with several predictors
    focus: logistic
    data: infert
    formula: case ~ spontaneous + induced
    family: binomial
    text:
      after_data: >-
        The probabilities below describe this sample of cases and controls, and not all women. A full
        analysis would also allow for the matching, which this model ignores.
  week21_counts:
    title: Counts, and overdispersion
    focus: counts
    data: warpbreaks
    formula: breaks ~ wool + tension
    family: poisson
    sections: [data, by_hand, fit, crosscheck, effects, conclusions]
  week22_rates:
    title: Rates
    focus: counts
    data: Seatbelts
    formula: front ~ law + offset(log(kms))
    family: poisson
    sections: [data, by_hand, fit, effects, intervals, conclusions]
    text:
      after_data: >-
        Neighbouring months resemble each other, which the model ignores, so its intervals are
        probably too narrow.
      closing: >-
        Casualty rates were falling long before 1983, so the law does not deserve all the credit. It
        did not cover rear seats: refit with `rear` in place of `front`, and see how far that rate fell.
