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
}

// At is the rate η of step t, counted from 0.
func (s Schedule) At(t int) float64 {
	if t <= s.Hold || s.Gamma == 0 {
		return s.Rate
	}
	return s.Rate / scalar.Power(1+float64(t-s.Hold)/s.Tau, s.Gamma)
}

func (s Schedule) validate() error {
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
