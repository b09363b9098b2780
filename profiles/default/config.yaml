cores: all
keep-going: true # one failing analysis does not stop the others
force-use-threads: true # otherwise every job starts Snakemake anew
scheduler: greedy # the default one starts a solver for every decision
scheduler-subsample: 20 # or each decision weighs every waiting job

# After a kill, carry on unasked. olslab holds a lock of its own, which ends with its process.
rerun-incomplete: true
nolock: true
