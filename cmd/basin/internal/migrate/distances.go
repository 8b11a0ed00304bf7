package migrate

import (
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// Outdated stands before the name of a job in the records of it whose distances to the minima can be too large.
// They can be read, but a run that goes on computes the job again under its own name.
const Outdated = "outdated "

// jobWithDistances names the job of a point that measured distances to the minima, if any did.
func jobWithDistances(s settings.Settings) string {
	switch s.Kind {
	case "stagnation", "optimizers", "assumptions":
		return "replicas"
	case "landscape":
		return "survey"
	case "risk":
		hasData := s.Pairs == 0
		if hasData || s.Centres == "own" || s.Start == "minimum" || slices.Equal(s.Hidden, s.TeacherHidden()) {
			return "replicas"
		}
	}
	return ""
}

// canMisjudgeDistances holds for the networks on which format 1 paired or rescaled the units by a search that
// could miss the best.
func canMisjudgeDistances(s settings.Settings) bool {
	if len(s.Hidden) == 0 {
		return false
	}
	tanh, arrangements := s.Activation == "tanh", 1.0
	for _, units := range s.Hidden {
		for unit := 1; unit <= min(units, 4); unit++ {
			arrangements *= float64(unit)
			if tanh {
				arrangements *= 2
			}
		}
	}
	mispaired := s.Centres != "own" && (slices.Max(s.Hidden) > 4 || arrangements > 576)
	misscaled := !tanh && (len(s.Hidden) > 1 && s.Rho > 0 || s.Rho > math.Ln2)
	return mispaired || misscaled
}
