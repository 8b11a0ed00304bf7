package experiment

import (
	"math"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/report"
)

// unlimited is the open end of a range.
var unlimited = math.Inf(1)

// condition returns a sentence on why a point does not meet it, or nothing if it does.
type condition func(*tally) string

// unless returns some text, or nothing if something holds.
func unless(holds bool, text string) string {
	if holds {
		return ""
	}
	return text
}

// claim is a sentence that a run can bear on, and what that takes.
type claim struct {
	text   string
	remark string // follows what was measured
	// isPapers marks a claim that the paper's prose makes. That a bound grows with
	// something is no claim that the bounded quantity does.
	isPapers bool
	// isQuantitative marks those of the paper's that a finite run can contradict. The others are
	// about a limit, or say only that something exists.
	isQuantitative bool

	hypotheses []condition // what it assumes: every point must meet them
	tests      []condition // without which it could not fail: some point must meet each
	controls   []condition // without which a failure may have another cause: some point must meet each
}

// obstacle is the one rule for verdicts. It says why some points cannot give the verdict that their numbers suggest.
func (a *analysis) obstacle(c claim, points []*point, suggested report.Verdict) string {
	var reasons []string
	var named *point
	require := func(conditions []condition, needed int) {
		for _, why := range conditions {
			failing := keep(points, func(p *point) bool { return why(a.tallies[p]) != "" })
			if len(points)-len(failing) >= needed {
				continue
			}
			reason := why(a.tallies[failing[0]])
			if failing[0] != named {
				named, reason = failing[0], lead(failing[0].label())+reason
			}
			reasons = append(reasons, reason)
		}
	}
	require(c.hypotheses, len(points))
	require(c.tests, 1)
	if reasons == nil && suggested != report.Supports {
		require(c.controls, 1)
	}
	if reasons == nil && suggested == report.GoesAgainst && c.isPapers && !c.isQuantitative {
		return "This run does not show it, but no finite run can contradict a claim of this kind."
	}
	return strings.Join(reasons, " ")
}

// canTest reports whether some points meet all that a claim asks of them.
func (a *analysis) canTest(c claim, points ...*point) bool {
	return a.obstacle(c, points, report.Supports) == ""
}

// find adds the finding on a claim, from the points that bear on it.
func (a *analysis) find(c claim, points []*point, suggested report.Verdict, measured string) {
	a.addFinding(c, suggested, measured+c.remark, a.obstacle(c, points, suggested))
}

func (a *analysis) addFinding(c claim, verdict report.Verdict, measured, obstacle string) {
	f := report.Finding{Claim: c.text, Source: report.Basin, Measured: measured, Verdict: verdict, Obstacle: obstacle}
	if c.isPapers {
		f.Source = report.Paper
	}
	if obstacle != "" {
		f.Verdict = report.CannotTell
	}
	a.section.Findings = append(a.section.Findings, f)
}

// cannotTell is for a claim on which the experiment has no points.
func (a *analysis) cannotTell(c claim, needs string) {
	a.addFinding(c, report.CannotTell, "", "This needs "+needs+".")
}

// cannotTellIfSilent makes sure that an experiment says why it has no verdict.
func (a *analysis) cannotTellIfSilent(c claim, needs string) {
	if len(a.section.Findings) == 0 {
		a.cannotTell(c, needs)
	}
}
