"""`olslab verify --run-r`: run a document in R, and refit each model that it fitted."""
