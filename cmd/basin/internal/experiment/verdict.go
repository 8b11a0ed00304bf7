package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/basin/basin/cmd/basin/internal/report"
)

// unlimited is the open end of a range.
var unlimited = math.Inf(1)

// claim is a sentence that a run can bear on.
type claim struct {
	text   string
	source report.Source
}

// papers marks a claim that the paper's prose makes. That a bound grows with
// something is no claim that the bounded quantity does.
func papers(text string) claim { return claim{text, report.Paper} }
func basins(text string) claim { return claim{text, report.Basin} }

func (a *analysis) find(c claim, verdict report.Verdict, measured string) {
	a.findUnless("", c, verdict, measured)
}

// findUnless gives the verdict only if there is no obstacle: a sentence on why the settings cannot test the claim.
func (a *analysis) findUnless(obstacle string, c claim, verdict report.Verdict, measured string) {
	if obstacle != "" {
		verdict = report.CannotTell
	}
	a.section.Findings = append(a.section.Findings,
		report.Finding{Claim: c.text, Source: c.source, Measured: measured, Verdict: verdict, Obstacle: obstacle})
}

func (a *analysis) cannotTell(c claim, obstacle string) {
	a.findUnless(obstacle, c, report.CannotTell, "")
}

// cannotTellIfSilent makes sure that an experiment says why it has no verdict.
func (a *analysis) cannotTellIfSilent(c claim, key string) {
	if len(a.section.Findings) == 0 {
		a.cannotTell(c, "This needs a sweep over "+key+".")
	}
}

// firstObstacle returns the first that any of some points has, with the point's name.
func firstObstacle(points []*point, obstacle func(*point) string) string {
	for _, p := range points {
		if text := obstacle(p); text != "" {
			return lead(p.label()) + text
		}
	}
	return ""
}

// outgrowsTeacher reports whether the student has units to spare, so that its global minima form a manifold.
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

// missedMinima says why replicas may settle near minima that B lacks, if they may.
func (p *point) missedMinima() string {
	const remedy = ` Set minima = "own".`
	switch {
	case p.isOwn():
	case p.outgrowsTeacher():
		return "The student has more units than its teacher needs, so its minima form a manifold that fixed minima cannot represent." + remedy
	case !p.isTeacherShaped() && p.Start == "random":
		return "B holds only the best minima that a search found, and random starts may lead to others." + remedy
	}
	return ""
}

// understated says why the stagnation measured may be well under that near all minima, if it may.
func (t *tally) understated() string {
	const tolerated = 0.05
	if float64(t.unfinished) > tolerated*float64(t.Replicas) {
		return fmt.Sprintf("%d of %d descents to a minimum did not finish, and count as not stagnating. Raise descent_steps, or lower descent_eta.", t.unfinished, t.Replicas)
	}
	return t.missedMinima()
}

// neverLeft says that most replicas are within the d-th δ from their first step to their last, if they are.
func (p *point) neverLeft(d, count int) string {
	if 2*count <= p.Replicas {
		return ""
	}
	return fmt.Sprintf("%d of %d replicas start within %s and never leave, so these settings cannot test the claim. Raise eta, or lower delta and focus_delta.",
		count, p.Replicas, p.deltaName(d))
}

// untested says why stagnating would show nothing here, if it would not.
func (t *tally) untested() string {
	if 2*t.onPlateau > t.Replicas {
		return fmt.Sprintf("%d of %d replicas end on a plateau, where R is flat but not least, so these settings cannot test the claim. Lower eta.", t.onPlateau, t.Replicas)
	}
	return t.neverLeft(t.focusDelta(), t.settled[t.focusDelta()][0])
}

// obstacle is the first reason why the stagnation at some points cannot be taken at its word.
func (ts tallies) obstacle(points ...*point) string {
	if !slices.ContainsFunc(points, func(p *point) bool { return ts[p].untested() == "" }) {
		return lead(points[0].label()) + ts[points[0]].untested()
	}
	return firstObstacle(points, func(p *point) string { return ts[p].understated() })
}
