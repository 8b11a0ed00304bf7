package experiment

import (
	"testing"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

func TestOnlyDistancesThatCanHaveChangedAreMended(t *testing.T) {
	const rho = stagnation.DefaultRho
	for _, c := range []struct {
		widths     []int
		activation sgd.Activation
		rho        float64
		minima     string
		want       bool
	}{
		{[]int{3, 1}, sgd.ReLU, 3, "fixed", false},
		{[]int{4, 4, 1}, sgd.ReLU, rho, "fixed", false}, {[]int{4, 4, 1}, sgd.ReLU, 1, "fixed", true},
		{[]int{4, 5, 1}, sgd.ReLU, 0, "fixed", true}, {[]int{4, 32, 1}, sgd.ReLU, rho, "own", false},
		{[]int{2, 4, 4, 1}, sgd.ReLU, 0, "fixed", false}, {[]int{2, 2, 2, 1}, sgd.ReLU, rho, "own", true},
		{[]int{2, 4, 1}, sgd.Tanh, 3, "fixed", false}, {[]int{2, 4, 1, 1}, sgd.Tanh, rho, "fixed", true},
	} {
		p := &point{network: sgd.Network{Widths: c.widths, Activation: c.activation}}
		p.Rho, p.Centres = c.rho, c.minima
		if got := p.withDistances(result.Job{}).Mended; got != c.want {
			t.Errorf("%+v: mended is %v", c, got)
		}
	}
}
