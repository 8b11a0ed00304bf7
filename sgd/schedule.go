package sgd

import (
	"fmt"

	"github.com/basin/basin/asm/scalar"
)

// A Schedule holds the learning rate at Rate for Hold steps, and then lets it
// fall as Rate/(1 + (t - Hold)/Tau)^Gamma. With a Gamma of 0 it is constant.
type Schedule struct {
	Rate       float64
	Hold       int
	Tau, Gamma float64
	// Cosine makes the rate fall to 0 in Tau steps instead, as
	// Rate·(1 + cos(π·(t - Hold)/Tau))/2, and stay there. Gamma must then be 0.
	Cosine bool
	// Warmup multiplies the rate of each step t < Warmup by (t + 1)/Warmup. It does
	// not delay the fall: for that, make Hold at least as large.
	Warmup int
}

// At is the rate η of step t, counted from 0.
func (s Schedule) At(t int) float64 {
	if 0 <= t && t < s.Warmup {
		return s.decayed(t) * (float64(t+1) / float64(s.Warmup))
	}
	return s.decayed(t)
}

func (s Schedule) decayed(t int) float64 {
	if t <= s.Hold || s.Gamma == 0 && !s.Cosine {
		return s.Rate
	}
	elapsed := float64(t-s.Hold) / s.Tau
	if s.Cosine {
		root := scalar.CosPi(float64(min(elapsed, 1) / 2))
		return s.Rate * root * root
	}
	return s.Rate / scalar.Power(1+elapsed, s.Gamma)
}

func (s Schedule) validate() error {
	if s.Warmup < 0 {
		return fmt.Errorf("sgd: the schedule's Warmup is %d; it must not be negative", s.Warmup)
	}
	if s.Cosine && (s.Gamma != 0 || !(s.Tau > 0)) {
		return fmt.Errorf("sgd: a Cosine schedule needs a positive Tau and a Gamma of 0, not %v and %v", s.Tau, s.Gamma)
	}
	if s.Hold < 0 {
		return fmt.Errorf("sgd: the schedule's Hold is %d; it must not be negative", s.Hold)
	}
	if s.Gamma > 0 && !(s.Tau > 0) {
		return fmt.Errorf("sgd: the schedule's Tau is %v; it must be positive unless Gamma is 0", s.Tau)
	}
	if err := checkSize("the schedule's Rate", s.Rate); err != nil {
		return err
	}
	return checkSize("the schedule's Gamma", s.Gamma)
}
