# A factor and an interaction: olslab run workflow/examples/interaction.yaml
analyses:
  mtcars:
    data: mtcars
    formula: mpg ~ wt * factor(cyl)
    compact: mpg ~ wt + factor(cyl) # so PRE and F ask whether the slopes differ
    predict: { wt: [2.5, 3, 4], cyl: [4, 6, 8] }
    extra_plots: true
