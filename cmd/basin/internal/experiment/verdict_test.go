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

func (jobs onDemand) Each(job result.Address, count int, visit func([]byte, int, int) error) error {
	if count == 0 {
		return nil
	}
	payloads, err := jobs[jobs.index(job)].Run(context.Background(), []string{job.Job}, 0, count)
	if err != nil {
		return err
	}
	return visit(payloads[0], 0, count)
}

func (jobs onDemand) index(a result.Address) int {
	return slices.IndexFunc(jobs, func(j result.Job) bool { return j.Address == a })
}

// forgery replaces one job of a point with invented records. The claims hold in them, or their contrary does.
type forgery func(p *point, holds bool) (job string, forged result.Job)

// forge makes records from u, which runs evenly over (0, 1).
func forge[R any](job string, record func(p *point, holds bool, u float64) R) forgery {
	return func(p *point, holds bool) (string, result.Job) {
		count := p.jobs[job].Count
		forged := singleJob[float32](p.jobs[job], func(_ context.Context, i int) (R, error) {
			return record(p, holds, (float64(i)+0.5)/float64(count)), nil
		})
		forged.size.Run = func(ctx context.Context, _ []string, first, count int) ([][]byte, error) {
			payload, err := forged.encode(ctx, &batch[float32]{first: first, count: count})
			return [][]byte{payload}, err
		}
		return job, forged.size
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
		return exitAt(p, either(u < share(p, holds), 0, p.Steps))
	})
}

// convex forges balls in which R is convex, up to the radius at which it is around the built-in teacher.
var convex = forge(convexityJob, func(p *point, _ bool, _ float64) []ballRecord {
	return mapped(p.Delta, func(delta float64) ballRecord {
		return ballRecord{delta, delta <= 0.25, delta * delta / (1 + p.LabelNoise*p.LabelNoise*p.LabelNoise) / 10}
	})
})

var forgeries = map[string][]forgery{
	"theorem": {convex, stagnating(func(p *point, holds bool) float64 {
		return either(holds, min(examples(p)/4096, 1), 200/examples(p))
	})},
	"depth": {forge(replicaJob, func(p *point, holds bool, u float64) riskRecord {
		r := riskRecord{LastExit: everyDelta(p, either(holds || u < 0.3, 0, p.Steps)), Product: layers(p) / 1000}
		// The contrary gap grows with the width, and falls with the depth.
		r.Gap = either(holds, layers(p)/100, 0.05*float64(p.Hidden[0])-0.01*layers(p))
		if p.isOwn() {
			r.Own = &ownRecord{Finished: true, GradientNorm: 1e-6, Norm: 1}
		}
		return r
	})},
	"stagnation": {convex, forge(replicaJob, func(p *point, holds bool, _ float64) stagnationRecord {
		r := exitAt(p, either(holds, 9000, 11000))
		r.FirstEntry, r.TouchedWall, r.Distance = everyDelta(p, either(holds, 100, 11001)), !holds, make([]float32, len(p.TBar))
		r.SquaredStep = mapped(p.TBar, func(t int) float32 {
			return float32(either(holds, 1.0, 9) * math.Pow(p.Rates().At(t), 2) * 10 / p.M)
		})
		return r
	})},
	"noise":    {stagnating(func(p *point, holds bool) float64 { return either(holds || p.M < 4096, min(p.M/300, 0.95), 0.4) })},
	"samples":  {stagnating(func(p *point, holds bool) float64 { return either(holds, examples(p)/2100, 32/examples(p)) })},
	"schedule": {stagnating(func(p *point, holds bool) float64 { return either(holds == (p.Gamma > 0), 0.99, 0.1) })},
	"larger":   {stagnating(func(_ *point, holds bool) float64 { return either(holds, 0.99, 0.3) })},
	"box":      {stagnating(func(p *point, holds bool) float64 { return either(holds || p.Box == 2 || p.Rho == 3, 0.99, 0.2) })},
	"width": {forge(replicaJob, func(p *point, holds bool, u float64) stagnationRecord {
		r := exitAt(p, either(holds || u < 0.3, 0, p.Steps))
		r.Product, r.Own = 1, &ownRecord{Finished: true, GradientNorm: 1e-6, Norm: 1, Gap: either(holds, 0.1, weights(p)/200)}
		r.Own.Risk = p.noiseRisk() + either(holds == (p.Hidden[0] > 2), 0, 0.1)
		return r
	})},
	"horizon": {forge(replicaJob, func(p *point, holds bool, u float64) stagnationRecord {
		return exitAt(p, int(either(holds, 20/(1-u), steps(p)/4+50*u)))
	})},
	"wells": {forge(replicaJob, func(p *point, holds bool, _ float64) wellRecord {
		return wellRecord{X: either(holds == (p.Variance > 0), -1.0, 1)}
	})},
	"optimizers": {
		stagnating(func(p *point, holds bool) float64 {
			return either(holds != (p.label() == unlikeRule) || p.isPlainMinibatch(), 0.99, 0.2)
		}),
		forge(batchNoiseJob, func(_ *point, holds bool, _ float64) batchNoiseRecord {
			return batchNoiseRecord{Kurtosis: either(holds, 3.0, 99), Gap: either(holds, 0, 0.9), Trace: 100}
		}),
		forge(finalJob, func(p *point, holds bool, _ float64) finalRecord {
			return finalRecord{Trace: 0.2, Sharpness: p.Eta, Gap: either(holds, p.Eta, -p.Eta)}
		}),
	},
	"gap": {forge(replicaJob, func(p *point, holds bool, u float64) riskRecord {
		r := riskRecord{Gap: either(holds, 1/examples(p), weights(p)/10) * either(holds == (u < 0.5), 1, 1.5)}
		if p.tracksSet() {
			r.LastExit, r.Neighbourhood = everyDelta(p, either(u < 0.5, 0, p.Steps)), everyDelta(p, 0.9)
			r.Scale = everyDelta(p, 0.1/math.Sqrt(examples(p)))
		}
		return r
	}), forge(localJob, func(p *point, holds bool, _ float64) localRecord {
		return localRecord{Bound: everyDelta(p, 0.5), Rademacher: everyDelta(p, 0.1), Direct: everyDelta(p, either(holds, 0.05, 0.2))}
	})},
	"rate": {convex, forge(replicaJob, func(p *point, holds bool, u float64) riskRecord {
		r := riskRecord{Excess: either(holds, 1/steps(p), 1) * either(holds == (u < 0.5), 1, 1.5), LastExit: everyDelta(p, 0)}
		r.LastExit[0] = either(u < 0.5, 0, p.Steps)
		return r
	})},
	"neighbourhood": {forge(replicaJob, func(p *point, holds bool, _ float64) ascentRecord {
		return ascentRecord{mapped(p.Delta, func(delta float64) float64 {
			return either(holds, delta*p.Scale/math.Sqrt(examples(p)), weights(p)*weights(p)/500)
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
			if i := onDemand(e.Jobs).index(result.Address{Point: p.id, Job: job}); i >= 0 && forged.Count > 0 {
				e.Jobs[i].Run = forged.Run
			}
		}
	}
	section, err := e.Analyse(t.Context(), onDemand(e.Jobs))
	if err != nil || len(section.Findings) == 0 {
		t.Fatalf("%d findings, %v", len(section.Findings), err)
	}
	return section.Findings
}

// unlikeRule is forged the other way round, since likeness is no test unless some rule differs.
const unlikeRule = "Gaussian, G = I"

// falsifiable has the changes without which some of an experiment's claims are not tested.
var falsifiable = map[string][]string{"stagnation": {"focus_delta=0.25"}, "assumptions": {"inputs=gaussian"}}

func TestContraryNumbersReverseEveryVerdictThatCanBeContradicted(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			contrary := forgedFindings(t, name, false, falsifiable[name]...)
			for i, yes := range forgedFindings(t, name, true, falsifiable[name]...) {
				no, want := contrary[i], report.GoesAgainst
				if strings.Contains(yes.Claim, "“"+unlikeRule+"”") {
					yes, no = no, yes
				}
				if yes.Source == report.Paper && yes.Claim != gapIgnoresWeights.text && yes.Claim != gapFallsWithExamples.text {
					want = report.CannotTell
				}
				if yes.Verdict != report.Supports || no.Verdict != want || yes.Claim != no.Claim || yes.Measured == no.Measured {
					t.Errorf("agreeing numbers gave %+v\ncontrary numbers gave %+v", yes, no)
				}
				if text := yes.Evidence() + no.Evidence(); strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
					t.Errorf("a sentence is malformed: %s", text)
				}
			}
		})
	}
}

func TestTooFewReplicasCannotTell(t *testing.T) {
	for _, name := range []string{
		"theorem", "depth", "noise", "samples", "schedule", "larger", "box", "width", "horizon", "wells", "gap", "rate", "neighbourhood", "drift",
	} {
		for _, f := range forgedFindings(t, name, true, "replicas=1") {
			if f.Verdict != report.CannotTell {
				t.Errorf("%s: one replica gave %+v", name, f)
			}
		}
	}
}

func findingOn(t *testing.T, findings []report.Finding, part string) report.Finding {
	t.Helper()
	i := slices.IndexFunc(findings, func(f report.Finding) bool { return strings.Contains(f.Claim, part) })
	if i < 0 {
		t.Fatalf("no claim mentions %q: %+v", part, findings)
	}
	return findings[i]
}

func TestSettingsThatCannotTestAClaimSayWhy(t *testing.T) {
	for _, c := range []struct{ line, claim, obstacle string }{
		{"stagnation", "close to 1", "convex within δ = 1 of the minima, and it is not"},
		{"stagnation hidden=[8] starts=1 descent_steps=1", "two phases", `minima = "own"`},
		{"theorem points=16", "close to 1", "a few points"},
		{"assumptions box=0.5", "convex along", "inside the box"},
		{"landscape box=0.5", "a ridge", "outside the box"},
		{"depth delta=[5] focus_delta=5", "number of weights", "too wide"},
		{"optimizers m=1", "minibatch's covariance", "large batch"},
		{"theorem rule=minibatch", "close to 1", "Gaussian noise"},
		{"theorem tail=3", "close to 1", "Gaussian noise"},
		{"theorem variance=0", "close to 1", "every direction"},
		{"theorem covariance=matched", "close to 1", "every direction"},
		{"theorem covariance=diagonal g=1,1,1,1,0,1,1,1,1,1", "close to 1", "every direction"},
		{"theorem pairs=1 covariance=full g=1,1,0,1,1,0,0,0,1", "close to 1", "every direction"},
		{"theorem frozen=2 start=minimum", "close to 1", "every direction"},
		{"theorem teacher=[[[1,-1],[1,0]],[[1,0],[0,1]]]", "close to 1", "one output"},
		{"theorem optimizer=adam", "close to 1", "plain steps"},
		{"theorem weight_decay=0.1", "close to 1", "plain steps"},
		{"theorem gamma=0.01", "close to 1", "falling learning rate"},
		{"theorem hold_share=0.9999", "close to 1", "falling learning rate"},
		{"theorem loss=squared", "close to 1", "between 0 and 1"},
		{"theorem inputs=gaussian", "close to 1", "inputs between"},
		{"theorem box=0", "close to 1", "compact"},
		{"theorem box=1.4", "close to 1", "inside the box"},
		{"theorem scale=4", "close to 1", "inside the box"},
		{"theorem convexity=false", "close to 1", "convexity = true"},
		{"theorem label_noise=100", "close to 1", "no better than its surroundings"},
		{"theorem focus_share=0.99", "close to 1", "too short"},
		{"theorem steps=10", "close to 1", "too short"},
		{"theorem gamma=5", "close to 1", "too little to test"},
		{"theorem m=1e9", "close to 1", "too little to test"},
		{"theorem delta=3", "close to 1", "too wide"},
		{"depth gradient=population", "number of weights", "trains on"},
		{"depth bias=true", "number of weights", "no biases"},
		{"depth optimizer=momentum", "number of weights", "plain steps"},
		{"neighbourhood copies=2", "number of weights", "Copies"},
		{"rate gradient=sample", "1/T", "floor"},
		{"rate focus_delta=1", "1/T", "convex"},
		{"drift box=0.3", "power of n", "A box limits"},
		{"wells wide=0.01", "wide minimum", "wide above narrow"},
		{"noise hidden=[2,2] starts=1 descent_steps=1", "likelier", `minima = "own"`},
		{"schedule hidden=[1] starts=1 descent_steps=1", "any constant", `minima = "own"`},
	} {
		words := strings.Fields(c.line)
		for _, holds := range []bool{true, false} {
			if f := findingOn(t, forgedFindings(t, words[0], holds, words[1:]...), c.claim); f.Verdict != report.CannotTell || !strings.Contains(f.Obstacle, c.obstacle) {
				t.Errorf("%s gave %+v", c.line, f)
			}
		}
	}
}

func TestOnlyWhatThePaperSaysIsMarkedAsIts(t *testing.T) {
	for _, c := range []struct {
		name, claim string
		source      report.Source
	}{
		{"stagnation", "close to 1", report.Paper}, {"stagnation", "likely with a box", report.Basin},
		{"schedule", "any constant", report.Basin}, {"gap", "more slowly than √D", report.Basin},
		{"optimizers", "minibatch's covariance", report.Paper}, {"optimizers", "equal trace", report.Basin},
	} {
		if f := findingOn(t, forgedFindings(t, c.name, true), c.claim); f.Source != c.source {
			t.Errorf("%q is marked as from %v", f.Claim, f.Source)
		}
	}
}

func TestEachRuleIsComparedWithItsOwnMinibatchRun(t *testing.T) {
	for _, sweep := range []string{"bias=[false,true]", "box=[2,3]", "hidden=[2,4]", "weight_decay=[0,0.01]", "warmup=[0,9]", "tail=[0,5]"} {
		key, _, _ := strings.Cut(sweep, "=")
		plan, err := settings.Parse("kind = 'optimizers'\nsweep." + sweep + `
			[[case]]
			name = 'plain'
			rule = 'minibatch'
			[[case]]
			name = 'Gaussian'
			[[case]]
			name = 'Adam'
			rule = 'minibatch'
			optimizer = 'adam'
			eta = 0.01`)
		if err != nil {
			t.Fatal(err)
		}
		a := &analysis{points: build(t, plan).points}
		for i, p := range a.points[2:] {
			if q := a.baseline(p); q != a.points[i%2] {
				t.Errorf("%s is not compared with the plain run of the same %s", p.label(), key)
			}
		}
	}
}

func TestTheOrderOfWidthsChangesNoVerdict(t *testing.T) {
	widening := forgedFindings(t, "width", true, "sweep.hidden=[[2,2],[8,8],[32,32]]")
	narrowing := forgedFindings(t, "width", true, "sweep.hidden=[[32,32],[8,8],[2,2]]")
	if a, b := findingOn(t, widening, "A wider"), findingOn(t, narrowing, "A wider"); a != b || a.Verdict != report.Supports {
		t.Errorf("got %+v\nand %+v", a, b)
	}
}
