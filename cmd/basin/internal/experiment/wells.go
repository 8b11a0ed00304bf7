package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/asm/scalar"
	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

func init() {
	addKind("wells", kind{
		Kind:   withoutData("Schedule Noise Optimizer Measures Wells"),
		single: wellJobs[float32], double: wellJobs[float64], analyse: analyseWells,
		check: func(p *point) error {
			if p.Box == 0 {
				return errors.New("box must be above 0: the wells' start is uniform in it")
			}
			return nil
		},
		memory: func(p *point) footprint { return footprint{held: 12 * float64(p.Replicas)} },
	})
}

// twoWells is a function of one weight, with a wide well at -1 and a narrow one, as deep, at 1.
type twoWells[T kernels.Float] struct{ wide, narrow float64 }

func (twoWells[T]) Dim() int { return 1 }

func (f twoWells[T]) Evaluate(w, gradient []T) float64 {
	left, right := float64(w[0])+1, float64(w[0])-1
	inWide, inNarrow := exp(-left*left/f.wide), exp(-right*right/f.narrow)
	if gradient != nil {
		gradient[0] = T(inWide*left/f.wide + inNarrow*right/f.narrow)
	}
	return 1 - (inWide+inNarrow)/2
}

// Sharpness is the second derivative.
func (f twoWells[T]) Sharpness(_ context.Context, w []T) (float64, error) {
	x := float64(w[0])
	of := func(offset, width float64) float64 {
		u := offset * offset / width
		return exp(-u) * (1 - u - u) / width
	}
	return of(x+1, f.wide) + of(x-1, f.narrow), nil
}

// exp has the same bits on every machine, which math.Exp has not.
func exp(x float64) float64 { return scalar.ExpScaled(max(-700, min(x, 700)), math.Log2E) }

// wellRecord is where one replica ended.
type wellRecord struct {
	End ending
	X   float64
}

func (w *problem[T]) wellEnsemble() sgd.Ensemble[T] {
	e := w.training()
	e.Objective = twoWells[T]{w.Wide, w.Narrow}
	e.DrawStart = func(x []T, s kernels.Stream) {
		kernels.Uniform(x, s, 0, serial)
		x[0] = (x[0] - 0.5) * T(2*w.Box)
	}
	return e
}

func wellJobs[T kernels.Float](w *problem[T]) jobs[T] {
	work := result.Job{Count: w.Replicas, Unit: 64, Cost: float64(w.Steps)}
	return jobs[T]{replicaJob: trainedJob(work, func(_ context.Context, r *replica[T]) (wellRecord, error) {
		return wellRecord{r.ending(), float64(r.Weights[0])}, nil
	})}
}

// ends holds each point's well records.
type ends map[*point][]wellRecord

func (es ends) near(p *point, centre float64) stats.Estimate {
	return stats.ShareOf(es[p], func(r wellRecord) bool { return !r.End.Diverged && math.Abs(r.X-centre) <= p.Radius })
}

func (es ends) wide(p *point) stats.Estimate   { return es.near(p, -1) }
func (es ends) narrow(p *point) stats.Estimate { return es.near(p, 1) }

func analyseWells(a *analysis) {
	es := ends(load[wellRecord](a, replicaJob))
	if a.err != nil {
		return
	}
	table := a.table("wells", "in_wide±", "in_narrow±")
	for _, p := range a.points {
		survivors(a, p, es[p], func(r wellRecord) ending { return r.End })
		table.row(p, es.wide(p).Cells(), es.narrow(p).Cells())
	}
	a.summarise([]string{"in the wide well (95%)", "in the narrow well (95%)"}, func(p *point, add func(...string)) {
		add(es.wide(p).String(), es.narrow(p).String())
	})
	var noiseless *point
	if i := slices.IndexFunc(a.points, func(p *point) bool { return p.Variance == 0 }); i >= 0 {
		noiseless = a.points[i]
	}
	a.judgeWells(es, noiseless)
	a.drawWells(es, noiseless)
}

// judgeWells compares with descent without noise, since the wide well also draws more of the starts.
func (a *analysis) judgeWells(es ends, noiseless *point) {
	prefers := claim{
		text: "At some level, noise makes SGD end in the wide minimum more often than descent does.", isPapers: true,
		hypotheses: append(slices.Clip(gaussianSGD), func(t *tally) string {
			return unless(t.Wide > t.Narrow && t.Box > 1, "This needs wide above narrow, and the wells inside the box.")
		}),
	}
	noisy := keep(a.points, func(p *point) bool {
		return noiseless != nil && p.Variance > 0 && p.differsOnlyIn(noiseless, "variance", "m", "tail")
	})
	if len(noisy) == 0 {
		a.cannotTellIfSilent(prefers, "a case with variance = 0, and one that differs only in its noise")
		return
	}
	best := slices.MaxFunc(noisy, by(func(p *point) float64 { return es.wide(p).Value }))
	gain := es.wide(best).Minus(es.wide(noiseless)).Widened(len(noisy))
	a.find(prefers, []*point{best}, gain.JudgePositive(),
		fmt.Sprintf("The wide well gets %v of the replicas without noise, and at most %v with it (%s).",
			es.wide(noiseless), es.wide(best), best.label()))
}

func (a *analysis) drawWells(es ends, noiseless *point) {
	p := a.points[0]
	const samples = 200
	var shape figure.Series
	for i := range samples + 1 {
		x := p.Box * (2*float64(i)/samples - 1)
		shape.Points = append(shape.Points,
			figure.Point{X: x, Y: twoWells[float64]{p.Wide, p.Narrow}.Evaluate([]float64{x}, nil)})
	}
	a.draw("function", "The function that is minimised. Replicas start uniformly over this range.",
		figure.Chart{X: figure.Axis{Label: "weight x"}, Y: figure.Axis{Label: "risk R"},
			Series: []figure.Series{shape}})
	for _, c := range a.curves() {
		chart := figure.Chart{X: c.axis(), Y: figure.Probability("share of replicas"), Series: []figure.Series{
			c.series("ends in the wide well", figure.Marked, es.wide),
			c.series("ends in the narrow well", figure.Marked, es.narrow),
		}}
		if noiseless != nil {
			chart.Series = append(chart.Series, c.series("wide well, without noise", figure.Reference,
				func(*point) stats.Estimate { return es.wide(noiseless) }))
		}
		a.draw("wells", fmt.Sprintf("Where replicas end, within %v of a well's centre. A smaller m means more noise.",
			p.Radius), chart)
	}
}
