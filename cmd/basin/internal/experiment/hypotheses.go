package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/sgd"
)

// The paper's hypotheses.
var (
	// gaussianSGD is its algorithm.
	gaussianSGD = []condition{gaussianNoise, plainSteps, fallingRate}
	// regression is its problem.
	regression = []condition{boundedLoss, unitInputs}
	// stagnationHypotheses are all those of its theorem on stagnation.
	stagnationHypotheses = slices.Concat(gaussianSGD, regression, []condition{minimumInBox, smoothRisk, convexRisk})
)

// What it takes for a claim to be able to fail.
var (
	moves         = []condition{startsOutside, offPlateau}
	movesInWindow = slices.Concat(moves, []condition{longWindow})
	// realStay makes staying in B more than a matter of course.
	realStay = slices.Concat(movesInWindow, []condition{noisyWindow, smallRadius, distinctMinimum})
)

func gaussianNoise(t *tally) string {
	if t.DrawsBatches() || t.IsOnline() || t.Tail != 0 {
		return "The paper assumes Gaussian noise."
	}
	least, _ := t.noiseSpectrum()
	return unless(least > 0 && len(t.Frozen) == 0, "The paper assumes noise in every direction of the weights.")
}

// noiseSpectrum returns the least eigenvalue and the trace of G. Of a matched G it counts only the ridge.
func (p *point) noiseSpectrum() (least, trace float64) {
	values := []float64{p.Variance}
	switch p.Covariance {
	case "matched":
		values = []float64{p.Ridge}
	case "diagonal":
		values = p.G
	case "full":
		values = eigenvalues(p.G, p.network.Dim())
	}
	mean := stats.MeanOf(values, func(v float64) float64 { return v }).Value
	return slices.Min(values), mean * weights(p)
}

func largeBatch(t *tally) string {
	const fewest = 16
	return unless(t.M >= fewest, fmt.Sprintf("The paper assumes a large batch, which basin takes as %d or more.", fewest))
}

func plainSteps(t *tally) string {
	return unless(t.Method == "sgd" && t.WeightDecay == 0,
		"The paper assumes plain steps, without momentum, Adam or weight decay.")
}

func fallingRate(t *tally) string {
	return unless(t.decays() && t.Rates().At(t.Steps-1) <= t.Rates().At(t.Warmup)/2,
		"The paper assumes a falling learning rate, and this one does not fall by half.")
}

func boundedLoss(t *tally) string {
	return unless(t.network.Loss == sgd.Bounded && t.outputs() == 1,
		"The paper assumes one output, and a loss between 0 and 1.")
}

func unitInputs(t *tally) string {
	return unless(t.inUnitCube(), "The paper assumes inputs between 0 and 1.")
}

func minimumInBox(t *tally) string {
	const rounding = 1e-6 // of a weight that descent left on the wall, in float32
	if t.Box == 0 {
		return "The paper assumes a compact set of weights, and there is no box."
	}
	return unless(t.minima.LargestWeight < t.Box*(1-rounding), fmt.Sprintf(
		"The paper assumes minima inside the box, and this one has a weight of size %s.",
		stats.Rounded(t.minima.LargestWeight)))
}

func smoothRisk(t *tally) string {
	const fewestPoints = 1024 // below which a teacher's R is a table too
	return unless(t.data == nil && t.Points >= fewestPoints || t.network.Activation != sgd.ReLU,
		"The paper assumes that the gradient of R is Lipschitz, and on a table's rows, or a few points, "+
			"a ReLU makes it jump.")
}

func convexRisk(t *tally) string {
	assumed := "The paper assumes that R is convex within " + t.focusRadius() + " of the minima"
	if t.around == nil {
		return assumed + ", which is checked only with fixed minima and convexity = true."
	}
	return unless(t.around[t.focusDelta()].IsConvex, assumed+", and it is not.")
}

func distinctMinimum(t *tally) string {
	return unless(t.around == nil || !t.around[t.focusDelta()].isFlat(),
		"R hardly rises within "+t.focusRadius()+", so the minimum is no better than its surroundings.")
}

func longWindow(t *tally) string {
	const fewestSteps, leastShare = 20, 0.05
	window := t.Steps - t.tbar()
	return unless(float64(window) >= max(fewestSteps, leastShare*float64(t.Steps)),
		fmt.Sprintf("The window from t̄ = %d to T = %d is too short to test staying.", t.tbar(), t.Steps))
}

// noisyWindow asks how far Gaussian noise would carry the weights from t̄ on, if R did not hold them.
func noisyWindow(t *tally) string {
	const leastShare = 0.1 // of δ
	if t.DrawsBatches() || t.Covariance == "matched" || t.RelativeDelta && t.around == nil || longWindow(t) != "" {
		return ""
	}
	radius := t.Delta[t.focusDelta()]
	if t.around != nil {
		radius = t.around[t.focusDelta()].Radius
	}
	_, trace := t.noiseSpectrum()
	move := math.Sqrt(float64(t.Steps-t.tbar()) * t.meanSquaredRate(t.tbar(), t.Steps) * trace / t.M)
	return unless(move >= leastShare*radius, fmt.Sprintf(
		"From t̄ on, all the noise adds up to a move of %s, which is too little to test staying within %s.",
		stats.RoundedTo(2, move), t.focusRadius()))
}

func smallRadius(t *tally) string {
	const mostShare = 0.5 // of the minimum's norm
	most := t.room()
	if t.RelativeDelta {
		most = mostShare
	}
	return unless(t.Delta[t.focusDelta()] <= most, t.focusRadius()+" is too wide to leave most of the weights out.")
}

func startsOutside(t *tally) string { return t.leavesBall(t.focusDelta()) }

func (t *tally) leavesBall(d int) string {
	return unless(2*t.settled[d][0] <= t.Replicas, fmt.Sprintf(
		"%d of %d replicas start within %s and never leave. Raise eta, or lower delta and focus_delta.",
		t.settled[d][0], t.Replicas, t.deltaName(d)))
}

func offPlateau(t *tally) string {
	return unless(2*t.onPlateau <= t.Replicas, fmt.Sprintf(
		"%d of %d replicas end on a plateau, where R is flat but not least. Lower eta.", t.onPlateau, t.Replicas))
}

// allMinima says why the stagnation measured may be well under that near all minima, if it may.
func allMinima(t *tally) string {
	const tolerated, remedy = 0.05, ` Set minima = "own".`
	switch {
	case t.isOwn():
		return unless(float64(t.unfinished) <= tolerated*float64(t.Replicas), fmt.Sprintf(
			"%d of %d descents to a minimum did not finish, and count as not stagnating. "+
				"Raise descent_steps, or lower descent_eta.", t.unfinished, t.Replicas))
	case t.outgrowsTeacher():
		return "The student has units to spare, so fixed minima cannot represent its manifold of minima." + remedy
	case !t.isTeacherShaped() && t.Start != "minimum":
		return "B holds only the best minima that a search found, and other starts may lead to others." + remedy
	}
	return ""
}

// outgrowsTeacher reports whether the student has units to spare.
func (p *point) outgrowsTeacher() bool {
	if p.data != nil {
		return false
	}
	teacher := p.TeacherHidden()
	for l, width := range p.Hidden {
		if l >= len(teacher) || width > teacher[l] {
			return true
		}
	}
	return p.Copies > 1 && slices.Equal(p.Hidden, teacher)
}
