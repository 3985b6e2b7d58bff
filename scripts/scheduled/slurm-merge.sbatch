#!/usr/bin/env bash
# Merges and judges a night's shards; slurm-submit submits it. It needs no GPU.
#SBATCH --time=20:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --mail-type=FAIL
exec "$NIGHTLY" judge
