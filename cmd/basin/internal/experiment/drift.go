package experiment

import (
	"context"
	"fmt"

	"github.com/basin/basin/cmd/basin/internal/figure"
	"github.com/basin/basin/cmd/basin/internal/stats"
	"github.com/basin/basin/kernels"
)

func init() {
	addKind("drift", kind{
		Kind:   takes(trainingKeys + "Drift"),
		single: driftJobs[float32], double: driftJobs[float64], analyse: analyseDrift,
		check:  (*point).needsSample,
		memory: func(p *point) footprint { return footprint{held: p.allRecords(0)} },
	})
}

// driftRecord is how far one replica went to fit its examples. Lengths are Frobenius norms over all layers.
type driftRecord struct {
	End            ending
	Fitted         bool
	Distance, Norm float64
}

func driftJobs[T kernels.Float](w *problem[T]) jobs[T] {
	work := w.trainingWork()
	work.Unit = 1 // replicas stop at different steps
	return jobs[T]{replicaJob: trainedJob(work, measureDrift[T])}
}

func measureDrift[T kernels.Float](ctx context.Context, r *replica[T]) (driftRecord, error) {
	distance, err := distanceFromStart(ctx, r)
	return driftRecord{r.ending(), r.hasFitted, distance, length(r.Weights)}, err
}

func analyseDrift(a *analysis) {
	fitted := load[driftRecord](a, replicaJob)
	if a.err != nil {
		return
	}
	mean := func(value func(driftRecord) float64) func(*point) stats.Estimate {
		return func(p *point) stats.Estimate { return stats.MeanOf(fitted[p], value) }
	}
	distance := mean(func(r driftRecord) float64 { return r.Distance })
	norm := mean(func(r driftRecord) float64 { return r.Norm })
	taken := mean(func(r driftRecord) float64 { return float64(r.End.Steps) })

	table := a.table("drift", "fitted", "distance±", "norm±", "steps_taken±")
	for _, p := range a.points {
		alive := survivors(a, p, fitted[p], func(r driftRecord) ending { return r.End })
		fitted[p] = keep(alive, func(r driftRecord) bool { return r.Fitted })
		if len(fitted[p]) < len(alive) {
			a.warn("%s%d of %d replicas did not fit their examples in %d steps, and are left out.",
				lead(p.label()), len(alive)-len(fitted[p]), p.Replicas, p.Steps)
		}
		table.row(p, numbers(len(fitted[p])), distance(p).Cells(), norm(p).Cells(), taken(p).Cells())
	}
	a.summarise([]string{"fitted", "distance from the start (95%)", "mean steps"}, func(p *point, add func(...string)) {
		add(fmt.Sprintf("%d of %d", len(fitted[p]), p.Replicas), distance(p).String(), stats.Rounded(taken(p).Value))
	})
	growth := powerLaw{claim{
		text:     "The distance from the start grows as a power of n, as the paper reports from earlier work.",
		isPapers: true, hypotheses: []condition{plainSteps, func(t *tally) string {
			return unless(t.Box == 0, "A box limits the distance, whatever n is.")
		}, func(t *tally) string {
			return unless(2*len(fitted[t.point]) > t.Replicas, "Most replicas do not fit their examples. Raise steps.")
		}},
	}, "The distance", "n", examples, 0.1, unlimited}
	a.test(growth, a.curvesAlong("n"), distance)
	a.cannotTellIfSilent(growth.claim, "a sweep over n")
	for _, c := range a.curves() {
		a.draw("drift", fmt.Sprintf("%sThe weights when the training risk first falls under %v.",
			lead(c.name), c.points[0].StopRisk),
			figure.Chart{X: c.axis(), Y: figure.Axis{Label: "Frobenius distance", Log: true}, Series: []figure.Series{
				c.series("from the start", figure.Marked, distance), c.series("from the origin", figure.Marked, norm),
			}})
	}
}
