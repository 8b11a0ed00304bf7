package gate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/basin/basin/benchtrack/internal/results"
)

var errUnknownCPU = errors.New("a run does not name its CPU, so the two may be from different machines")

func sameMachine(before, after *results.Set) error {
	for _, key := range []string{"cpu", "goarch"} {
		values := slices.Concat(before.Config[key], after.Config[key])
		if len(slices.Compact(values)) > 1 {
			return fmt.Errorf("the runs are from different CPUs: %s is %q, then %q", key, before.Setting(key), after.Setting(key))
		}
	}
	if before.Setting("cpu") == "" || after.Setting("cpu") == "" {
		return errUnknownCPU
	}
	return nil
}

// checkEndings looks for a run that was killed, or that exited early, between two
// lines: it has the header of go test and not its ending. Where both lack that,
// they may just have been filtered, so it takes -strict to refuse them.
func (r *Report) checkEndings(before, after *results.Set) {
	for i, set := range []*results.Set{before, after} {
		fromBenchtrack := set.Setting(PairingKey) != "" || set.Setting(results.HistoryKey) != ""
		if set.Finished || set.Setting("goos") == "" || fromBenchtrack {
			continue
		}
		r.Warnings = append(r.Warnings, fmt.Sprintf("the %s run has results that no PASS line follows, so it may have been cut short", sideNames[i]))
		r.cutShort = r.cutShort || r.Strict || before.Finished || after.Finished
	}
}

var sideNames = [2]string{"old", "new"}
