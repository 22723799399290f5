#!/bin/bash
# Joins the shards that sweep.sbatch wrote into DIR/merged, and writes its report. With gaps it
# still does both, then fails. `submit` starts it, or by hand:
#
#     sbatch --dependency=afterany:SWEEP_JOB merge.sbatch DIR
#
# PMUSCOPE  the program (default: pmuscope)
#
#SBATCH --job-name=pmuscope-merge
#SBATCH --nodes=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#SBATCH --time=1:00:00
set -u

out=${1:?usage: sbatch merge.sbatch DIR}
pmuscope=${PMUSCOPE:-pmuscope}

# A shard that failed before it wrote anything is a gap, not a reason to refuse the others.
shards=()
for shard in "$out"/shard-*; do
    datasets=("$shard"/data/*/dataset.json)
    if [ -e "${datasets[0]}" ]; then shards+=("$shard"); fi
done
if [ "${#shards[@]}" = 0 ]; then
    echo "error: no shard has written to $out; see the logs of the sweep" >&2
    exit 1
fi

"$pmuscope" merge "${shards[@]}" --require-complete --out "$out/merged"
status=$?
if [ -d "$out/merged" ]; then "$pmuscope" analyze "$out/merged" || status=$?; fi
exit "$status"
