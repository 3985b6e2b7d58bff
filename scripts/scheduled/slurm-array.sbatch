#!/usr/bin/env bash
# One shard of a night; slurm-submit submits it. A task that is pre-empted, or nears its time limit,
# goes back into the queue and later resumes.
#SBATCH --job-name=fp16bench
#SBATCH --gres=gpu:1
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@90
#SBATCH --open-mode=append
set -euo pipefail

# A case that no time limit can hold must not come back for ever.
if ((${SLURM_RESTART_COUNT:-0} < 10)); then
    trap 'scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; wait' USR1
fi

"$NIGHTLY" measure "$SLURM_ARRAY_TASK_ID" &
wait $!
