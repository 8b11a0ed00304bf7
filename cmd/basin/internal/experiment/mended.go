package experiment

import (
	"slices"

	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
)

// withDistances marks a job that measures distances to the minima as mended, on the networks
// where the first releases could find too large a one. This rule is about those releases,
// so it does not follow later changes of the search.
func (p *point) withDistances(job result.Job) result.Job {
	hidden := p.network.Widths[1 : len(p.network.Widths)-1]
	if len(hidden) == 0 {
		return job
	}
	tanh, arrangements := p.network.Activation == sgd.Tanh, 1.0
	for _, units := range hidden {
		for unit := 1; unit <= min(units, 4); unit++ {
			arrangements *= float64(unit)
			if tanh {
				arrangements *= 2
			}
		}
	}
	mispaired := !p.isOwn() && (slices.Max(hidden) > 4 || arrangements > 576)
	misscaled := !tanh && (len(hidden) > 1 && p.Rho > 0 || p.Rho > stagnation.DefaultRho)
	job.Mended = mispaired || misscaled
	return job
}
