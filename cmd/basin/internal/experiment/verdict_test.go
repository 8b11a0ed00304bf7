package experiment

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/report"
	"github.com/basin/basin/cmd/basin/internal/result"
	"github.com/basin/basin/cmd/basin/internal/settings"
)

func build(t *testing.T, plan *settings.Plan, assignments ...string) *Experiment {
	t.Helper()
	for _, assignment := range assignments {
		if _, err := plan.Set(assignment); err != nil {
			t.Fatal(err)
		}
	}
	points, err := plan.Points()
	if err != nil {
		t.Fatal(err)
	}
	var m result.Manifest
	m.SetPoints(points)
	e, err := New(m, Resources{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func builtin(t *testing.T, name string, assignments ...string) *Experiment {
	t.Helper()
	plan, err := Builtin(name)
	if err != nil {
		t.Fatal(err)
	}
	return build(t, plan, assignments...)
}

// onDemand is a Source that runs the jobs instead of reading their records.
type onDemand []result.Job

func (jobs onDemand) Each(job, count int, visit func([]byte, int, int) error) error {
	if count == 0 {
		return nil
	}
	payload, err := jobs[job].Run(context.Background(), 0, count)
	if err != nil {
		return err
	}
	return visit(payload, 0, count)
}

// forgery replaces one job of a point with invented records. The claims hold in them, or their contrary does.
type forgery func(p *point, holds bool) (job int, forged result.Job)

// forge makes records from u, which runs evenly over (0, 1).
func forge[R any](job int, record func(p *point, holds bool, u float64) R) forgery {
	return func(p *point, holds bool) (int, result.Job) {
		count := p.jobs[job].Count
		return job, singleJob(p.jobs[job], func(_ context.Context, i int) (R, error) {
			return record(p, holds, (float64(i)+0.5)/float64(count)), nil
		})
	}
}

func either[V any](holds bool, yes, no V) V {
	if holds {
		return yes
	}
	return no
}

func everyDelta[V any](p *point, v V) []V { return slices.Repeat([]V{v}, len(p.Delta)) }

func exitAt(p *point, step int) stagnationRecord {
	return stagnationRecord{LastExit: everyDelta(p, step), Outside: make([]byte, len(p.TBar))}
}

// stagnating forges replicas of which a given share stagnate.
func stagnating(share func(p *point, holds bool) float64) forgery {
	return forge(replicaJob, func(p *point, holds bool, u float64) stagnationRecord {
		return exitAt(p, either(u < share(p, holds), -1, p.Steps))
	})
}

var forgeries = map[string][]forgery{
	"stagnation": {forge(replicaJob, func(p *point, holds bool, _ float64) stagnationRecord {
		r := exitAt(p, either(holds, 9000, 11000))
		r.FirstEntry, r.TouchedWall, r.Distance = everyDelta(p, either(holds, 100, 11001)), !holds, make([]float32, len(p.TBar))
		r.SquaredStep = mapped(p.TBar, func(t int) float32 {
			return float32(either(holds, 1.0, 9) * math.Pow(p.schedule().At(t), 2) * 10 / p.M)
		})
		return r
	})},
	"noise":    {stagnating(func(p *point, holds bool) float64 { return either(holds || p.M < 4096, min(p.M/300, 0.95), 0.4) })},
	"samples":  {stagnating(func(p *point, holds bool) float64 { return either(holds, examples(p)/2100, 32/examples(p)) })},
	"schedule": {stagnating(func(p *point, holds bool) float64 { return either(holds == (p.Gamma > 0), 0.99, 0.1) })},
	"larger":   {stagnating(func(_ *point, holds bool) float64 { return either(holds, 0.99, 0.3) })},
	"horizon": {forge(replicaJob, func(p *point, holds bool, u float64) stagnationRecord {
		return exitAt(p, int(either(holds, 1000+50*u, steps(p)/500*math.Pow(1-u, -1.5))))
	})},
	"wells": {forge(replicaJob, func(p *point, holds bool, _ float64) wellRecord {
		return wellRecord{X: either(holds == (p.Variance > 0), -1.0, 1)}
	})},
	"optimizers": {
		stagnating(func(p *point, holds bool) float64 { return either(holds || p.Rule == "minibatch", 0.99, 0.2) }),
		forge(batchNoiseJob, func(_ *point, holds bool, _ float64) batchNoiseRecord {
			return batchNoiseRecord{Kurtosis: either(holds, 3.0, 99), Gap: either(holds, 0, 0.9), Trace: 100}
		}),
	},
	"gap": {forge(replicaJob, func(p *point, holds bool, u float64) riskRecord {
		r := riskRecord{Gap: either(holds, 1/examples(p), weights(p)) * either(holds == (u < 0.5), 1, 1.5)}
		if p.tracksSet() {
			r.LastExit, r.Neighbourhood = everyDelta(p, either(u < 0.5, -1, p.Steps)), everyDelta(p, 1.0)
		}
		return r
	})},
	"rate": {forge(replicaJob, func(p *point, holds bool, u float64) riskRecord {
		r := riskRecord{Excess: either(holds, 1/steps(p), 1) * either(holds == (u < 0.5), 1, 1.5), LastExit: everyDelta(p, -1)}
		r.LastExit[0] = either(u < 0.5, -1, p.Steps)
		return r
	})},
	"neighbourhood": {forge(replicaJob, func(p *point, holds bool, _ float64) ascentRecord {
		return ascentRecord{mapped(p.Delta, func(delta float64) float64 {
			return either(holds, delta*p.Scale/math.Sqrt(examples(p)), weights(p)*weights(p))
		})}
	})},
	"drift": {forge(replicaJob, func(p *point, holds bool, _ float64) driftRecord {
		return driftRecord{Fitted: true, Distance: either(holds, math.Sqrt(examples(p)), 2), Norm: 1}
	})},
	"assumptions": {
		forge(replicaJob, func(p *point, holds bool, _ float64) probeRecord {
			segment := segmentRecord{Convex: holds, Fine: either(holds, 1.0, 4), Coarse: 1}
			return probeRecord{Segments: everyDelta(p, segment), Orlicz: either(holds, 2.0, 3), OrliczOfFew: 2, Beyond: make([]float64, tailLevels)}
		}),
		forge(gramJob, func(_ *point, holds bool, _ float64) gramRecord {
			entries := make([]float64, 10*10)
			for i := range either(holds, 9, 2) {
				entries[11*i] = 1
			}
			return gramRecord{entries}
		}),
	},
	"landscape": {
		forge(replicaJob, func(*point, bool, float64) pathRecord { return pathRecord{} }),
		forge(gridJob, func(*point, bool, float64) rowRecord { return rowRecord{[]float64{1}} }),
		forge(surveyJob, func(p *point, holds bool, _ float64) surveyRecord {
			segment := make([]float64, landscapePieces+1)
			segment[9] = either(holds, 0.1, 0)
			return surveyRecord{Minimum: spot{1, 1}, Outlines: make([][]spot, len(p.Delta)), Segment: segment, Rough: segment}
		}),
	},
}

func forgedFindings(t *testing.T, name string, holds bool, assignments ...string) []report.Finding {
	t.Helper()
	if forgeries[name] == nil {
		t.Fatalf("forgeries has no entry for %s", name)
	}
	e := builtin(t, name, assignments...)
	for _, p := range e.points {
		for _, f := range forgeries[name] {
			job, forged := f(p, holds)
			e.Jobs[p.firstJob+job] = forged
		}
	}
	section, err := e.Analyse(t.Context(), onDemand(e.Jobs))
	if err != nil || len(section.Findings) == 0 {
		t.Fatalf("%d findings, %v", len(section.Findings), err)
	}
	return section.Findings
}

func TestContraryNumbersReverseEveryVerdict(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			agreeing, contrary := forgedFindings(t, name, true), forgedFindings(t, name, false)
			for i, yes := range agreeing {
				no := contrary[i]
				if yes.Verdict != report.Supports || no.Verdict != report.GoesAgainst || yes.Claim != no.Claim || yes.Measured == no.Measured {
					t.Errorf("agreeing numbers gave %+v\ncontrary numbers gave %+v", yes, no)
				}
				if text := yes.Measured + no.Measured; strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
					t.Errorf("a sentence is malformed: %s", text)
				}
			}
		})
	}
}

func TestTooFewReplicasCannotTell(t *testing.T) {
	for _, name := range []string{"noise", "samples", "schedule", "larger", "horizon", "wells", "gap", "rate", "neighbourhood", "drift"} {
		for _, f := range forgedFindings(t, name, true, "replicas=1") {
			if f.Verdict != report.CannotTell {
				t.Errorf("%s: one replica gave %+v", name, f)
			}
		}
	}
}

func TestAStartAtTheMinimumSaysNothingOfTwoPhases(t *testing.T) {
	for _, holds := range []bool{true, false} {
		findings := forgedFindings(t, "stagnation", holds, `start="minimum"`)
		i := slices.IndexFunc(findings, func(f report.Finding) bool { return strings.Contains(f.Claim, "two phases") })
		if findings[i].Verdict != report.CannotTell {
			t.Errorf("got %+v", findings[i])
		}
	}
}
