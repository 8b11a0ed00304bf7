package gate

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/bench/internal/results"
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
		{"never clear", []string{unclear, unclear, unclear}, ExitClean},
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

func TestStrictGivesNoiseAnotherMeasurement(t *testing.T) {
	same, noisy := lines("A", 15, 100, 1, "ns/op"), lines("A", 15, 75, 50, "ns/op")
	for _, strict := range []bool{false, true} {
		policy, retaken := DefaultPolicy, false
		policy.Strict = strict
		first, _ := compare(t, policy, same, noisy)
		report, err := Confirm(first, func([]results.ID) (*Report, error) {
			retaken = true
			return compare(t, policy, same, same)
		})
		if err != nil || first.Findings[0].Verdict != TooNoisy || retaken != strict || report.ExitStatus() != ExitClean {
			t.Errorf("strict %t: retaken %t, with the error %v", strict, retaken, err)
		}
	}
}
