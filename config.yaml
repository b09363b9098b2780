# Each analysis becomes a lesson in results/NAME/. Every key is in docs/reference/config.md.
analyses:
  cars:
    data: cars # a built-in name, a path relative to this file, or a URL
    formula: dist ~ speed
    predict: { speed: [10, 20, 30] }
    leverage_cutoff: 0.07

  students:
    data: students
    formula: weight ~ height
    sample: # by row name
      rows: [3371, 6010, 8040, 32, 7210, 7165, 3329, 8109, 2449, 6699, 3210, 2074]
    predict: { height: [156, 165, 172, 178, 183, 192] }
    levels: { coefficients: 0.90, bands: 0.99 }

  cars_sample:
    data: cars
    formula: dist ~ speed
    sample: { n: 12, seed: 1 } # the rows of R's set.seed(1); sample(50, 12)

# Each class gets a worksheet and a solution per student, a key and LMS quizzes: docs/how-to/homework.md.
classes:
  week3:
    title: "Week 3: stopping distances"
    data: cars
    formula: dist ~ speed
    n: 12 # rows for each student
    seed: 1
    variants: 4 # or roster: students.csv
