# Where jobs run: `local`, `slurm` with any options of srun, or Kaldi's run.pl, queue.pl or slurm.pl.
# For example: "slurm --partition=cpu --mem=2G". See docs/cluster.md.
export ASPIRATION_CMD=${ASPIRATION_CMD:-local}
