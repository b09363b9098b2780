"""Reading users' tables, and saving the pipeline's."""
