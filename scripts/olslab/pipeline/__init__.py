"""What the Snakefile needs around the steps. Light on imports, so an idle rerun is quick."""
