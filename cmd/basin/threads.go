package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
)

const maxThreads = 4096

// threadsFlag is --threads.
type threadsFlag struct {
	Threads threadCount `placeholder:"N" help:"The most threads to use. Default: the CPUs that the system or Slurm allots. Results do not depend on it."`
}

type threadCount int

// Validate is called by kong.
func (n threadCount) Validate() error {
	if n < 1 || n > maxThreads {
		return fmt.Errorf("%d is out of range: it must be from 1 to %d", n, maxThreads)
	}
	return nil
}

func (f threadsFlag) count() int {
	if f.Threads > 0 {
		// More threads than CPUs would each hold their work's memory, and finish no sooner.
		return min(int(f.Threads), runtime.GOMAXPROCS(0))
	}
	// GOMAXPROCS follows affinity and cgroups, but a cluster need not enforce its allotment by either.
	for _, variable := range []string{"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"} {
		if n, err := strconv.Atoi(os.Getenv(variable)); err == nil && n > 0 {
			return min(n, runtime.GOMAXPROCS(0))
		}
	}
	return runtime.GOMAXPROCS(0)
}
