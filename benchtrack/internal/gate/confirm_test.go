package gate

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/benchtrack/internal/results"
)

func TestASuspectIsMeasuredAfresh(t *testing.T) {
	steady := lines("Steady", 15, 100, 1, "ns/op")
	same, slow, unclear := lines("A", 15, 100, 1, "ns/op 0 allocs/op"), lines("A", 15, 110, 1, "ns/op 0 allocs/op"), lines("A", 15, 85, 45, "ns/op 0 allocs/op")
	allocating := lines("A", 15, 100, 1, "ns/op 1 allocs/op")
	for _, c := range []struct {
		name         string
		measurements []string // all must be asked for, and no more
		status       int
	}{
		{"no suspect", []string{same}, ExitClean},
		{"a false alarm", []string{slow, same}, ExitClean},
		{"slower twice", []string{slow, slow}, ExitRegression},
		{"hidden by noise at first", []string{unclear, slow, slow}, ExitRegression},
		{"a false alarm in the retake", []string{unclear, slow, same}, ExitClean},
		{"hidden by noise in the retake", []string{slow, unclear, slow}, ExitRegression},
		{"never clear", []string{unclear, unclear, unclear}, ExitUnusable},
		{"a stray allocation", []string{allocating, same}, ExitClean},
		{"a new allocation", []string{allocating, allocating}, ExitRegression},
	} {
		taken := 0
		measure := func() (*Report, error) {
			if taken++; taken > len(c.measurements) {
				return nil, errors.New("one measurement too many")
			}
			return compare(t, DefaultPolicy, steady+same, steady+c.measurements[taken-1])
		}
		first, _ := measure()
		report, err := Confirm(first, func(suspects []results.ID) (*Report, error) {
			if !slices.Equal(suspects, []results.ID{{Name: "A"}}) {
				t.Errorf("%s: the suspects are %v", c.name, suspects)
			}
			return measure()
		})
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if text := report.Format(false); report.ExitStatus() != c.status || taken != len(c.measurements) || strings.Count(text, "A: it had cost") != taken-1 {
			t.Errorf("%s: status %d after %d measurements, with\n%s", c.name, report.ExitStatus(), taken, text)
		}
	}
}

func TestWhatCannotBeJudgedIsMeasuredAfresh(t *testing.T) {
	same := lines("A", 15, 100, 1, "ns/op")
	for want, after := range map[Verdict]string{TooNoisy: lines("A", 15, 60, 90, "ns/op"), TooFew: lines("A", 1, 100, 0, "ns/op")} {
		first, _ := compare(t, DefaultPolicy, same, after)
		report, err := Confirm(first, func([]results.ID) (*Report, error) { return compare(t, DefaultPolicy, same, same) })
		if got := first.Findings[0].Verdict; err != nil || got != want || report.ExitStatus() != ExitClean {
			t.Errorf("%s at first, want %s and then a pass; the error is %v", got, want, err)
		}
	}
}
