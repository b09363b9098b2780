# olslab run -- --workflow-profile slurm     (docs/how-to/cluster.md)
executor: slurm
jobs: 50
keep-going: true
show-failed-logs: true
retries: 1 # with twice the memory
latency-wait: 30
slurm-init-seconds-before-status-checks: 10
scheduler: greedy
rerun-incomplete: true
nolock: true

default-resources:
  runtime: 60 # minutes
