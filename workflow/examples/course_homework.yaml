# Homework for each week. Replace `variants` with `roster: students.csv` for a real class.
# Keep the seeds from students: the keys follow from them.
classes:
  homework01:
    title: "Homework 1: the mean as a model"
    data: morley
    formula: Speed ~ 1
    null_value: 792.458
    n: 8
    seed: 1
    variants: 30
    questions: core
  homework02:
    title: "Homework 2: paired differences"
    data: attitude
    formula: I(rating - complaints) ~ 1
    n: 10
    seed: 2
    variants: 30
    questions:
      - mean
      - sigma
      - std_error
      - t
      - p
      - interval
      - conclusion
      - id: effect_size
        ask: What is Cohen's $d$, the mean difference divided by the differences' standard deviation?
        answer: mean / sigma
        digits: 2
  homework03:
    title: "Homework 3: a straight line"
    data: cars
    formula: dist ~ speed
    n: 12
    seed: 3
    variants: 30
    instructions: Work with a calculator, and keep your working.
    questions:
      - slope
      - intercept
      - id: ten_mph
        title: Ten mph more
        ask: How many more feet does your line predict for a car that goes 10 mph faster?
        answer: 10 * slope
        digits: 1
      - r
      - sse_c
      - sse_a
      - pre
      - f
      - t
      - interval
      - prediction
      - interpretation
      - conclusion
      - id: fair_summary
        title: A fair summary?
        ask: Look at your plot. Is a straight line a fair summary of it? Say why.
        essay: true
        points: 3
  homework04:
    title: "Homework 4: two groups"
    data: mtcars
    formula: mpg ~ factor(am)
    labels: { am: gearbox }
    n: 14
    seed: 4
    variants: 30
    questions: core
  homework05:
    title: "Homework 5: several predictors"
    data: swiss
    formula: Fertility ~ Education + Catholic + Agriculture
    n: 24
    seed: 5
    variants: 30
    questions: [output, interpretation, prediction, influential]
  homework06:
    title: "Homework 6: when one slope depends on another predictor"
    data: mtcars
    formula: mpg ~ wt * hp
    n: 20
    seed: 6
    variants: 30
    questions: [slope, simple_slopes, term_tests, r_squared, prediction]
  homework07:
    title: "Homework 7: logarithms"
    data: trees
    formula: log(Volume) ~ log(Girth)
    n: 12
    seed: 7
    variants: 30
    questions:
      - slope
      - intercept
      - percent_change
      - interval
      - prediction
      - id: volume
        ask: Undo the logarithm. What volume does that prediction stand for?
        answer: exp(prediction)
        digits: 1
  homework08:
    title: "Homework 8: a curve"
    data: airquality
    formula: Ozone ~ poly(Wind, 2)
    n: 40
    seed: 8
    variants: 30
    questions: [prediction, change, r_squared, sse_a, curve, influential]
  homework09:
    title: "Homework 9: several groups"
    data: PlantGrowth
    formula: weight ~ group
    contrasts: { group: { treated: [-2, 1, 1], second: [0, -1, 1] } }
    n: 18
    seed: 9
    variants: 30
    questions: core
  homework10:
    title: "Homework 10: two factors"
    data: warpbreaks
    formula: breaks ~ wool * tension
    n: 36
    seed: 10
    variants: 30
    questions: [means, contrasts, sse_a, term_tests, f, p, comparison]
  homework11:
    title: "Homework 11: groups and a covariate"
    data: mtcars
    formula: mpg ~ wt + factor(cyl)
    n: 20
    seed: 11
    variants: 30
    questions: [slope, means, contrasts, contrast_tests, term_tests, interpretation]
  homework12:
    title: "Homework 12: weights"
    data: cars
    formula: dist ~ speed
    weights: 1 / speed^2
    n: 15
    seed: 12
    variants: 30
    questions: [slope, intercept, std_error, t, interval, sse_a, prediction]
  homework13:
    title: "Homework 13: rival models"
    data: LifeCycleSavings
    formula: sr ~ pop15 + pop75 + ddpi
    compact: sr ~ pop15 + pop75
    n: 30
    seed: 13
    variants: 30
    questions:
      - sse_c
      - sse_a
      - pre
      - f
      - p
      - comparison
      - { id: aic, title: AIC, ask: "What is your model's AIC, as R's `AIC()` gives it?", answer: AIC(fit), digits: 1 }
      - id: by_aic
        title: The choice by AIC
        ask: Which of the two models has the lower AIC?
        options: { larger: The one with `ddpi`, compact: The one without it }
        answer: ifelse(aic < AIC(lm(sr ~ pop15 + pop75, data)), "larger", "compact")
  homework14:
    title: "Homework 14: the matrix form"
    data: trees
    formula: Volume ~ Girth + Height
    n: 10
    seed: 15
    variants: 30
    questions: [slope, sigma, matrix, std_error, prediction]
  homework15:
    title: "Homework 15: residuals and influential rows"
    seed: 16
    variants: 30
    parts:
      - id: a
        title: An ammonia plant
        data: stackloss
        formula: stack.loss ~ Air.Flow + Water.Temp
        n: 15
        questions: [slope, influence_measures, influential, deletion]
      - id: b
        title: Reading a residual plot
        text: A laboratory calibrates a sensor against known loads.
        simulate: # each student's rows have one of three faults, or none
          fault: sample(0:3, 1)
          load: round(runif(n, 1, 10), 1)
          bend: (fault == 1) * 0.8 * (load - 5.5)^2
          spread: 2 * (load / 5)^(1.5 * (fault == 2))
          spike: (fault == 3) * 16 * (1:n == 1)
          signal: round(20 + 6 * load + bend + spike + rnorm(n, sd = spread), 1)
        formula: signal ~ load
        n: 50
        questions: [residual_pattern]
  homework16:
    title: "Homework 16: predictors that move together"
    data: mtcars
    formula: mpg ~ disp + wt + hp
    n: 20
    seed: 17
    variants: 30
    questions: [slope, std_error, t, r_squared, collinearity]
  homework17:
    title: "Homework 17: cross-validation"
    data: swiss
    formula: Fertility ~ Education + Catholic + Agriculture + Examination
    compact: Fertility ~ Education + Catholic
    n: 30
    seed: 18
    variants: 30
    questions: [sse_c, sse_a, cross_validation, leave_one_out]
  homework18:
    title: "Homework 18: the bootstrap"
    data: mtcars
    formula: mpg ~ qsec
    labels: { qsec: quarter-mile time }
    units: { qsec: s }
    n: 20
    seed: 19
    variants: 30
    questions: [slope, std_error, interval, bootstrap]
  homework19:
    title: "Homework 19: odds and the odds ratio"
    data: infert
    formula: case ~ I(spontaneous > 0)
    labels: { I(spontaneous > 0): any earlier miscarriage }
    family: binomial
    n: 60
    seed: 20
    variants: 30
    questions: [slope, intercept, std_error, z, odds_ratio, odds_ratio_interval, interpretation, ratio_conclusion]
  homework20:
    title: "Homework 20: logistic regression with several predictors"
    data: infert
    formula: case ~ spontaneous + induced
    family: binomial
    n: 80
    seed: 21
    variants: 30
    questions: core
  homework21:
    title: "Homework 21: counts, and overdispersion"
    data: warpbreaks
    formula: breaks ~ wool + tension
    family: poisson
    n: 36
    seed: 22
    variants: 30
    questions: [slope, rate_ratio, interpretation, prediction, deviance_test, dispersion, std_error, adjusted_std_error]
  homework22:
    title: "Homework 22: rates"
    data: Seatbelts
    formula: front ~ law + offset(log(kms))
    family: quasipoisson
    n: 48
    seed: 23
    variants: 30
    questions: core
  midterm:
    title: "Midterm: weeks 1 to 7"
    seed: 14
    variants: 30
    instructions: Each part has its own data. You may use a calculator and software.
    parts:
      - id: a
        title: The speed of light
        data: morley
        formula: Speed ~ 1
        null_value: 792.458
        n: 8
        questions: [mean, std_error, t, conclusion]
      - id: b
        title: Revision and scores
        text: A tutor records how long each student revised, and their score in a test.
        simulate:
          true_slope: sample(c(0, 1, 2), 1)
          hours: round(runif(n, 0, 12), 1)
          score: round(55 + true_slope * hours + rnorm(n, sd = 5))
        formula: score ~ hours
        labels: { hours: revision time }
        units: { hours: hours, score: points }
        n: 10
        questions:
          - slope
          - intercept
          - interval
          - conclusion
          - id: estimation_error
            ask: Your rows were simulated with a slope of {{ true_slope }}. What is your slope minus that one?
            answer: slope - true_slope
            digits: 2
      - id: c
        title: Fuel economy
        data: mtcars
        formula: mpg ~ wt + hp
        n: 20
        questions: [slope, interpretation, r_squared, prediction]
        points: { interpretation: 2 }
