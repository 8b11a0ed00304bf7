package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/experiment"
	"github.com/basin/basin/cmd/basin/internal/result"
)

// parseShard reads --shard, and returns nil for a whole run.
func parseShard(text string) (*result.Shard, error) {
	switch text {
	case "":
		return nil, nil
	case "auto":
		return slurmShard()
	}
	before, after, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(before)
	count, errCount := strconv.Atoi(after)
	if errIndex != nil || errCount != nil {
		return nil, fmt.Errorf("--shard %s: want I/N, such as 0/4, or auto", text)
	}
	return newShard(index, count)
}

func newShard(index, count int) (*result.Shard, error) {
	shard := &result.Shard{Index: index, Count: count}
	if !shard.Valid() {
		return nil, fmt.Errorf("--shard %v is out of range: shards count from 0 to N-1, and N is from 1 to %d", shard, result.MaxShards)
	}
	return shard, nil
}

// slurmShard numbers a job array's tasks from 0, whatever the array's first index and step.
func slurmShard() (*result.Shard, error) {
	const absent = -1
	read := func(suffix string, otherwise int) int {
		if n, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_" + suffix)); err == nil && n >= 0 {
			return n
		}
		return otherwise
	}
	id, count := read("ID", absent), read("COUNT", absent)
	if id == absent || count == absent {
		return nil, errors.New("--shard auto needs a Slurm job array: SLURM_ARRAY_TASK_ID and SLURM_ARRAY_TASK_COUNT are not both set")
	}
	// Slurm gives the step of a range, but not that of a list such as 0,2,4,6.
	first := read("MIN", 0)
	span, gaps := read("MAX", first+(count-1)*read("STEP", 1))-first, max(count-1, 1)
	step := max(span/gaps, 1)
	if span != (count-1)*step || (id-first)%step != 0 {
		return nil, errors.New("--shard auto needs a job array that is a range, such as --array=0-7 or 0-6:2; " +
			"for any other, give --shard I/N")
	}
	if count == 1 && id != 0 {
		return nil, fmt.Errorf("--shard auto cannot tell which shard task %d is, in an array of one: to repeat a task, give its --shard I/N", id)
	}
	return newShard((id-first)/step, count)
}

// checkArray refuses a job array that is not the one that split the run. Some
// tasks submitted again would number themselves afresh, and do the wrong shares.
func checkArray(dir string, experiments []*experiment.Experiment) error {
	for _, e := range experiments {
		if folder, found := result.OtherSplit(dir, e.Manifest); found {
			return fmt.Errorf("this job array makes the task shard %v, but %s is of another split: to repeat a task, give its --shard I/N; to split the run anew, add --force",
				e.Manifest.Shard, folder)
		}
	}
	return nil
}
