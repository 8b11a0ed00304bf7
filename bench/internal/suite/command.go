package suite

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/cores"
	"github.com/basin/basin/kernels"
)

// basinCommand runs the basin command and returns its standard output.
func (s *session) basinCommand(threads int, path kernels.ISA, args ...string) (stdout []byte, elapsed time.Duration, err error) {
	return s.runBuild(basin, threads, path, args...)
}

// runBuild gives no --threads if threads is 0. The command then has the session's one core.
func (s *session) runBuild(build string, threads int, path kernels.ISA, args ...string) (stdout []byte, elapsed time.Duration, err error) {
	if threads > 0 {
		args = append(args, "--threads", strconv.Itoa(threads))
	}
	command := exec.Command(s.program(build), args...)
	var stderr bytes.Buffer
	command.Dir, command.Env, command.Stderr = s.scratch, append(os.Environ(), "BASIN_ISA="+path.String()), &stderr
	start := time.Now()
	if threads <= 1 {
		stdout, err = command.Output()
	} else {
		// A process gets the affinity of the thread that starts it.
		cores.Unpinned(func() { stdout, err = command.Output() })
	}
	if err != nil {
		return nil, 0, fmt.Errorf("basin %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, time.Since(start), nil
}

// commandEntry makes an entry of a function that times and checks one call.
func commandEntry(form string, work float64, once func() (time.Duration, error)) contest.Entry {
	timed := func(calls int) (total time.Duration, err error) {
		for range calls {
			elapsed, err := once()
			if err != nil {
				return 0, err
			}
			total += elapsed
		}
		return total, nil
	}
	return contest.Entry{Library: basin, Form: form, Work: work, Time: timed, Check: once}
}
