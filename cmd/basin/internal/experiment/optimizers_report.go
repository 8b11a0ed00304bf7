package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/norms/bounds"
)

// finals holds the final records of each point's replicas that did not diverge.
type finals map[*point][]finalRecord

func (fs finals) sharpness(p *point) stats.Estimate {
	return stats.MeanOf(fs[p], func(r finalRecord) float64 { return r.Sharpness })
}

func (fs finals) gap(p *point) stats.Estimate {
	return stats.MeanOf(fs[p], func(r finalRecord) float64 { return r.Gap - r.Luck })
}

// noiseTrace is tr G at the minimum and the last step, where a step's noise has the covariance η²G/m.
// It is NaN if that takes records which there are not.
func (fs finals) noiseTrace(p *point) float64 {
	batch := stats.MeanOf(fs[p], func(r finalRecord) float64 { return r.Trace }).Value
	_, trace := p.noiseSpectrum()
	switch rate := p.Rates().At(p.Steps - 1); {
	case p.Rule == "minibatch":
		return batch
	case p.Rule == "sgld":
		return batch + 2*p.M*weights(p)/(rate*p.InverseTemperature(rate))
	case p.Covariance == "matched":
		return batch + trace
	case p.Tail != 0:
		return trace * p.Tail / max(p.Tail-2, 0)
	}
	return trace
}

func analyseOptimizers(a *analysis) {
	noise, fs := load[batchNoiseRecord](a, batchNoiseJob), finals(load[finalRecord](a, finalJob))
	if a.err != nil {
		return
	}
	for p := range fs {
		fs[p] = keep(fs[p], func(r finalRecord) bool { return !r.End.Diverged })
	}
	a.showProbabilities()
	a.judgeLikeness(fs)
	kurtosis, langevin := a.table("batch_noise", "excess_kurtosis±"), a.table("sgld_bound", "gap±", "bound±")
	for _, p := range a.points {
		records := keep(noise[p], func(r batchNoiseRecord) bool { return !r.End.Diverged })
		if p.isPlainMinibatch() {
			a.showKurtosis(p, records, kurtosis)
		} else if p.hasSGLDBound() {
			a.judgeSGLDBound(p, records, langevin)
		}
	}
	a.showSharpness(fs)
	a.tabulateMinima()
	a.tabulateOwn()
}

// The keys in which two points may differ, and still be a comparison of rules or of optimizers.
// Optimizers differ in what a rate and a weight decay mean, so each may have its own.
var (
	ruleKeys      = []string{"rule", "sampling", "covariance", "g", "ridge", "variance", "tail", "beta", "cooling"}
	optimizerKeys = slices.Concat(ruleKeys, []string{
		"optimizer", "momentum", "beta1", "beta2", "adam_epsilon", "weight_decay",
		"eta", "hold", "tau", "gamma", "decay", "warmup",
	})
)

// baseline returns the point of minibatch SGD that another is compared with, or nil.
func (a *analysis) baseline(p *point) *point {
	if p.isPlainMinibatch() {
		return nil
	}
	compared, free := "rule", ruleKeys
	if p.Rule == "minibatch" {
		compared, free = "optimizer", optimizerKeys
	}
	for _, q := range a.points {
		if q.Rule != "minibatch" || p.Rule == "minibatch" && q.Method != "sgd" {
			continue
		}
		// Where both sweep a key, each value has a baseline of its own.
		if p.differsOnlyIn(q, keep(free, func(key string) bool {
			return key == compared || !slices.Contains(p.spec.Swept, key) || !slices.Contains(q.spec.Swept, key)
		})...) {
			return q
		}
	}
	return nil
}

// noiseMatters reports whether some rule clearly stagnates more or less often than a run of minibatch SGD.
func (a *analysis) noiseMatters(minibatch *point) bool {
	return slices.ContainsFunc(a.points, func(p *point) bool {
		difference := a.atFocus(p).Minus(a.atFocus(minibatch))
		return a.baseline(p) == minibatch && difference.Judge(-alike, alike) == report.GoesAgainst
	})
}

// judgeLikeness compares each other rule with minibatch SGD at the same m.
func (a *analysis) judgeLikeness(fs finals) {
	for _, p := range a.points {
		q := a.baseline(p)
		if q == nil || p.hasSGLDBound() {
			continue
		}
		c := aboutStagnation(fmt.Sprintf("“%s” stagnates as often as minibatch SGD.", p.label()))
		// The paper expects likeness where the two noises are close and m is large.
		if p.Rule == "gaussian" && p.Covariance == "matched" && p.Ridge == 0 {
			c.text = "As the paper suspects, Gaussian SGD with a minibatch's covariance stagnates as often as minibatch SGD."
			c.isPapers, c.hypotheses = true, append(c.hypotheses, plainSteps, largeBatch)
			c.tests = append(c.tests, func(*tally) string {
				return unless(a.noiseMatters(q), "No other noise changes the stagnation here, so any would pass.")
			})
		}
		c.tests = append(c.tests, func(t *tally) string {
			return unless(a.atFocus(t.point).High >= alike, "Neither stagnates often enough for the two to differ.")
		})
		difference := a.atFocus(p).Minus(a.atFocus(q))
		measured := fmt.Sprintf("At %s and m = %v, %s against %s: a difference of %v. The claim needs it within ±%v.",
			p.focus(), p.M, a.atFocus(p).Brief(), a.atFocus(q).Brief(), difference, alike)
		if ratio := fs.noiseTrace(p) / fs.noiseTrace(q); !math.IsNaN(ratio) {
			measured += " The ratio of the traces of their noise is " + stats.RoundedTo(2, ratio) + "."
		}
		a.find(c, []*point{p, q}, difference.Judge(-alike, alike), measured)
	}
	a.cannotTellIfSilent(claim{text: "Other rules stagnate as often as minibatch SGD."},
		"minibatch SGD and another rule, with all other settings the same")
}

func (a *analysis) showSharpness(fs finals) {
	points := keep(a.points, func(p *point) bool { return p.Sharpness })
	if len(points) == 0 {
		return
	}
	table := a.table("sharpness", "noise_trace", "sharpness±", "gap±")
	chart := figure.Chart{X: figure.Axis{Label: "final sharpness"}, Y: figure.Axis{Label: "gap R − Rn"}}
	for _, p := range points {
		table.row(p, stats.Estimate{Value: fs.noiseTrace(p)}.Cells()[:1], fs.sharpness(p).Cells(), fs.gap(p).Cells())
		if len(chart.Series) < linesPerChart {
			chart.Series = append(chart.Series, figure.Series{Name: p.label(), Style: figure.Dots,
				Points: []figure.Point{fs.gap(p).At(fs.sharpness(p).Value)}})
		}
	}
	a.draw("sharpness", "Each rule's mean gap against its mean sharpness, "+
		"the top eigenvalue of the Hessian of the training risk at the final weights.", chart)
	a.summarise([]string{"stagnation (95%)", "noise trace", "sharpness (95%)", "gap (95%)"},
		func(p *point, add func(...string)) {
			add(a.atFocus(p).String(), stats.Rounded(fs.noiseTrace(p)), fs.sharpness(p).String(), fs.gap(p).String())
		})

	sharper := claim{text: "The rule that ends sharpest has a larger gap than the one that ends flattest."}
	points = keep(points, func(p *point) bool { return !math.IsNaN(fs.sharpness(p).Value) })
	if len(points) < 2 {
		a.cannotTell(sharper, "two rules that do not diverge")
		return
	}
	bySharpness := by(func(p *point) float64 { return fs.sharpness(p).Value })
	sharpest, flattest := slices.MaxFunc(points, bySharpness), slices.MinFunc(points, bySharpness)
	describe := func(p *point) string {
		return fmt.Sprintf("“%s” has a sharpness of %v and a gap of %v", p.label(), fs.sharpness(p), fs.gap(p))
	}
	a.find(sharper, points, fs.gap(sharpest).Minus(fs.gap(flattest)).JudgePositive(),
		describe(sharpest)+"; "+describe(flattest)+".")
}

// showKurtosis uses that the mean of m independent draws has 1/m of one draw's excess kurtosis.
func (a *analysis) showKurtosis(p *point, records []batchNoiseRecord, t *table) {
	const nearlyGaussian = 0.5
	single := stats.MeanOf(records, func(r batchNoiseRecord) float64 { return r.Kurtosis })
	batch := single.Times(1 / p.M)
	t.row(p, batch.Cells())
	a.find(claim{text: fmt.Sprintf("The noise of a batch of %v is nearly Gaussian.", p.M)}, []*point{p},
		batch.Judge(-nearlyGaussian, nearlyGaussian), fmt.Sprintf(
			"%sIts excess kurtosis is %s/m, which is %v. The claim needs it within ±%v.",
			lead(p.label()), single.Brief(), batch, nearlyGaussian))
	line := figure.Series{Style: figure.Marked}
	for m := 1.0; m <= 256; m *= 2 {
		line.Points = append(line.Points, single.Times(1/m).At(m))
	}
	a.draw("kurtosis", "The excess kurtosis of a batch's gradient at the final weights: "+
		"that of one example's gradient, divided by m. A Gaussian has 0.",
		figure.Chart{X: figure.Axis{Label: axisLabels["m"], Log: true},
			Y: figure.Axis{Label: "excess kurtosis"}, Series: []figure.Series{line}})
}

func (a *analysis) judgeSGLDBound(p *point, records []batchNoiseRecord, t *table) {
	gap := stats.MeanOf(records, func(r batchNoiseRecord) float64 { return r.Gap })
	trace := stats.MeanOf(records, func(r batchNoiseRecord) float64 { return r.Trace })
	at := func(trace float64) float64 {
		if math.IsNaN(trace) {
			return trace
		}
		return bounds.SGLD(p.N, int(p.M), max(trace, 0))
	}
	bound := stats.Estimate{Value: at(trace.Value), Low: at(trace.Low), High: at(trace.High)}
	t.row(p, gap.Cells(), bound.Cells())
	verdict := bound.Minus(gap).Judge(0, unlimited)
	if bound.Value >= mostLoss {
		verdict = report.Vacuous
	}
	a.find(claim{text: "The SGLD bound holds for the expected gap."}, []*point{p}, verdict,
		fmt.Sprintf("%sThe gap is %v, and the bound of Negrea et al. is %v.", lead(p.label()), gap, bound))
}
