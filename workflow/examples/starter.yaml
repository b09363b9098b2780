# Build this with `olslab run`. Each entry gets a folder under results/.
analyses:
  cars:
    data: cars # built in; or a file beside this one, such as mine.csv; or a URL
    formula: dist ~ speed # as in R
    predict: { speed: [10, 20, 30] }
    # sample: { n: 12, seed: 1 }
    # levels: { coefficients: 0.95, bands: 0.95 }
    # title: Stopping distances
    # labels: { dist: stopping distance }
    # units: { speed: mph, dist: ft }
    # code: both # or python, r, none
    # formats: [pdf, docx] # these need pandoc

# A worksheet and a solution for each student, a key, and Moodle and Canvas quizzes:
# classes:
#   week3:
#     data: cars
#     formula: dist ~ speed
#     n: 12 # rows for each student
#     seed: 1
#     variants: 30 # or roster: students.csv
