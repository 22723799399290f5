#!/bin/bash
# One shard of a sweep, as a task of a job array. `submit` starts it, or by hand:
#
#     sbatch --array=1-8 sweep.sbatch DIR [collect options]
#
# PMUSCOPE_COLLECT             the program that collects (default: $PMUSCOPE, or pmuscope)
# PMUSCOPE_SHARDS              the number of shards, when only some tasks are submitted again
# PMUSCOPE_REQUIRE_HARDWARE=0  allow software and simulated counters
#
#SBATCH --job-name=pmuscope-sweep
#SBATCH --array=1-8
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=8:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -u

out=${1:?usage: sbatch --array=1-N sweep.sbatch DIR [collect options]}
shift
shard=$SLURM_ARRAY_TASK_ID
task=${SLURM_ARRAY_JOB_ID}_$shard
if [ "${PMUSCOPE_REQUIRE_HARDWARE:-1}" != 0 ]; then
    set -- --require-hardware "$@"
fi

"${PMUSCOPE_COLLECT:-${PMUSCOPE:-pmuscope}}" collect "$@" \
    --shard "$shard/${PMUSCOPE_SHARDS:-$SLURM_ARRAY_TASK_COUNT}" --out "$out/shard-$shard" &
collector=$!

# Slurm sends USR1 shortly before the job's time runs out. A trap cuts `wait` short.
trap 'warned=1; kill -TERM "$collector"' USR1
while warned=0; wait "$collector"; status=$?; [ "$warned" = 1 ]; do :; done

# `scancel` stops the collector too, and a cancelled task must stay cancelled.
if [ "$status" = 75 ] && [ "$(squeue --noheader --jobs="$task" --format=%T)" = RUNNING ]; then
    echo "shard $shard stopped early; requeueing it"
    scontrol requeue "$task"
fi
exit "$status"
