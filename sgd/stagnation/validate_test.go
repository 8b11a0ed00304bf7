package stagnation

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/basin/basin/sgd"
)

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func TestBadStudiesAreRefusedByName(t *testing.T) {
	type S = Study[float32]
	for want, change := range map[string]func(*S){
		"no Rule":              func(s *S) { s.Ensemble.Rule = nil },
		"has no Set":           func(s *S) { s.Set = nil },
		"no Set":               func(s *S) { s.Set = (*Minima[float32])(nil) },
		"study has no Set":     func(s *S) { s.Set = Points[float32]{} },
		"a point of 1 weights": func(s *S) { s.Set = Points[float32]{{1}} },
		"the ensemble has 15":  func(s *S) { s.Ensemble.Network.Widths = []int{4, 3, 1} },
		"Delta has -1":         func(s *S) { s.Delta[2] = -1 },
		"Delta has NaN":        func(s *S) { s.Delta[2] = math.NaN() },
		"TBar has 12001":       func(s *S) { s.TBar = []int{12001} },
		"5 after 5":            func(s *S) { s.TBar = []int{5, 5} },
	} {
		s := flagship[float32](t)
		change(&s)
		_, err := s.Run(t.Context(), 0, 1)
		refused(t, err, want)
	}
	_, err := flagship[float32](t).Run(t.Context(), 0, -1)
	refused(t, err, "-1 replicas")
	_, err = Descend(t.Context(), flagship[float32](t).Ensemble, 1)
	refused(t, err, "needs an Objective")
}

func TestBadMinimaAreRefusedByName(t *testing.T) {
	n := network(sgd.ReLU, 1, 1, 1)
	for want, centres := range map[string][][]float64{
		"at least one centre":         nil,
		"centre 1 has 1 weights":      {{1, 1}, {1}},
		"weight 1 of centre 0 is NaN": {{1, math.NaN()}},
	} {
		_, err := NewMinima(n, Geometry{}, centres...)
		refused(t, err, want)
	}
	_, err := NewMinima(n, Geometry{Rho: -1}, []float64{1, 1})
	refused(t, err, "Rho is -1")
	_, err = NewMinima(sgd.Network{}, Geometry{}, []float64{})
	refused(t, err, "Widths")
}

func TestStudyEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if records, err := flagship[float32](t).Run(ctx, 0, 64); records != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %d records and the error %v", len(records), err)
	}
}
