# The whole students file, 8239 rows: olslab run workflow/examples/students_full.yaml
# It is downloaded once and cached. To refuse any other version of it, copy the checksum at the end
# of the first report into a `sha256:` line.
analyses:
  all_students: &students
    data: https://userpage.fu-berlin.de/soga/data/raw-data/students.csv
    formula: weight ~ height
    units: { height: cm, weight: kg }
    credit: >-
      Hartmann, K., Krois, J. and Rudolph, A. (2023), Statistics and Geodata Analysis using R
      (SOGA-R), Department of Earth Sciences, Freie Universität Berlin; CC BY-SA 4.0.

  twelve_students:
    <<: *students
    sample: { n: 12, seed: 1 }
