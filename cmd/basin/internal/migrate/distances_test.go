package migrate

import (
	"math"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

func TestOnlyDistancesThatCanHaveChangedAreOutdated(t *testing.T) {
	const rho = math.Ln2
	for _, c := range []struct {
		hidden     []int
		activation string
		rho        float64
		minima     string
		want       bool
	}{
		{nil, "relu", 3, "fixed", false},
		{[]int{4}, "relu", rho, "fixed", false}, {[]int{4}, "relu", 1, "fixed", true},
		{[]int{5}, "relu", 0, "", true}, {[]int{32}, "relu", rho, "own", false},
		{[]int{4, 4}, "relu", 0, "fixed", false}, {[]int{2, 2}, "relu", rho, "own", true},
		{[]int{4}, "tanh", 3, "fixed", false}, {[]int{4, 1}, "tanh", rho, "fixed", true},
	} {
		var s settings.Settings
		s.Hidden, s.Activation, s.Rho, s.Centres = c.hidden, c.activation, c.rho, c.minima
		if got := canMisjudgeDistances(s); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
