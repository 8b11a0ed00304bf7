#!/bin/sh
# Spreads a basin run over a Slurm job array. Each task does one shard, which is
# a part of the work, and a last job merges the shards into DIR/report.html.
#
#     sh slurm-example.sh TASKS DIR [ARGUMENTS OF basin run]...
#     sh slurm-example.sh 100 rare stagnation --set replicas=1000000
#
# Every node must see DIR, the current folder and basin. Choose a partition,
# account or time limit with sbatch's variables, such as SBATCH_PARTITION.
# CPUS_PER_TASK sets each task's CPUs, and so its threads; the default is 1.
set -eu

tasks=${1:?how many tasks?} dir=${2:?which results folder?}
shift 2
mkdir -p "$dir"

# A task that is killed and requeued runs the same command, and so goes on where it stopped.
array=$(sbatch --parsable --job-name=basin --array="0-$((tasks - 1))" \
	--cpus-per-task="${CPUS_PER_TASK:-1}" --requeue --open-mode=append \
	--output="$dir/task-%a.log" /dev/stdin "$@" --shard auto --out "$dir" <<'SCRIPT'
#!/bin/sh
exec basin run "$@"
SCRIPT
)
array=${array%%;*}

# The merge runs even if a task failed: its log then names the shards to run again.
merge=$(sbatch --parsable --job-name=basin-merge --dependency="afterany:$array" \
	--output="$dir/merge.log" /dev/stdin "$dir" --out "$dir" <<'SCRIPT'
#!/bin/sh
exec basin merge "$@"
SCRIPT
)
echo "array $array merge ${merge%%;*}"
