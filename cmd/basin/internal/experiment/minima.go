package experiment

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/norms"
	"github.com/basin/basin/norms/bounds"
	"github.com/basin/basin/sgd"
)

// minimaRecord describes a point's population minima, best first.
type minimaRecord struct {
	Risk, GradientNorm []float64
	Kept               int
	LargestWeight      float64   // of the best minimum
	LogCount           float64   // ln K
	Product            float64   // of the best minimum's spectral norms
	SetProduct         []float64 // by δ: the largest such product in B
}

// describeMinima returns the job that records the minima, so that an analysis needs no data file.
func (w *problem[T]) describeMinima() job[T] {
	size := onlyIf(w.hasFixedMinima(), oneRecord)
	return singleJob[T](size, func(ctx context.Context, _ int) (r minimaRecord, err error) {
		found, err := w.minima(ctx)
		if err != nil {
			return r, err
		}
		r.Kept, r.LogCount = len(found.kept), found.set.LogCount()
		r.LargestWeight = largestSize(found.best())
		for _, m := range found.all {
			r.Risk, r.GradientNorm = append(r.Risk, m.Risk), append(r.GradientNorm, m.GradientNorm)
		}
		if r.Product, err = w.spectralProduct(found.best()); err != nil {
			return r, err
		}
		orbits, err := w.orbits(found)
		for _, delta := range w.radii(found) {
			r.SetProduct = append(r.SetProduct, largest(orbits, func(o bounds.Orbit) float64 {
				return o.SpectralProduct(delta)
			}))
		}
		return r, err
	})
}

// spectralProduct multiplies the layers' spectral norms.
func (w *problem[T]) spectralProduct(weights []T) (float64, error) {
	return norms.SpectralProduct(withoutBiases(w.network, weights), norms.Threads(1))
}

// spectralProducts is spectralProduct for the ends of many runs at once, and NaN for one that diverged.
func (w *problem[T]) spectralProducts(runs []*replica[T]) ([]float64, error) {
	var layers []kernels.Matrix[T]
	for _, run := range runs {
		if !run.Diverged {
			layers = append(layers, withoutBiases(w.network, run.Weights)...)
		}
	}
	values, products := make([]float64, len(layers)), slices.Repeat([]float64{math.NaN()}, len(runs))
	err := norms.SpectralBatch(values, layers, norms.Threads(1))
	for i, run := range runs {
		if run.Diverged {
			continue
		}
		products[i] = 1
		for range len(w.network.Widths) - 1 {
			products[i], values = products[i]*values[0], values[1:]
		}
	}
	return products, err
}

func (w *problem[T]) orbits(found *minima[T]) ([]bounds.Orbit, error) {
	rho := w.Rho
	if w.network.Activation != sgd.ReLU {
		rho = 0
	}
	var orbits []bounds.Orbit
	for _, centre := range found.kept {
		orbit, err := bounds.MeasureOrbit(withoutBiases(w.network, centre), rho, norms.Threads(1))
		if err != nil {
			return nil, err
		}
		orbits = append(orbits, orbit)
	}
	return orbits, nil
}

func largest(orbits []bounds.Orbit, value func(bounds.Orbit) float64) float64 {
	most := 0.0
	for _, o := range orbits {
		most = max(most, value(o))
	}
	return most
}

// tabulateMinima writes minima.csv and sets.csv, if any point has fixed minima.
func (a *analysis) tabulateMinima() {
	if len(keep(a.points, (*point).isOwn)) == len(a.points) {
		return
	}
	found := a.table("minima", "minimum", "risk", "gradient_norm", "in_set")
	sets := a.table("sets", "delta", "weights", "log_minima", "spectral_product")
	for _, p := range keep(a.points, (*point).hasFixedMinima) {
		r := a.tallies[p].minima
		// The margin is for a minimum that descent left on the wall, in float32.
		if p.trains() && p.Box > 0 && r.LargestWeight > p.Box*(1+1e-6) {
			a.warn("%sThe minimum has a weight of size %s, so it lies outside the box of ±%v. Raise box.",
				lead(p.label()), stats.Rounded(r.LargestWeight), p.Box)
		}
		for i, risk := range r.Risk {
			found.row(p, numbers(i+1), numbers(risk, r.GradientNorm[i]), []string{strconv.FormatBool(i < r.Kept)})
		}
		for d, delta := range p.Delta {
			sets.row(p, exactly(delta), numbers(weights(p), r.LogCount, r.SetProduct[d]))
		}
	}
}
