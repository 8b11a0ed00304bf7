package report

// Verdict is how a run bears on a claim.
type Verdict uint8

// The verdicts.
const (
	CannotTell Verdict = iota
	Supports
	GoesAgainst
	Vacuous // the claim is a bound, and no loss could exceed it
)

func (v Verdict) String() string {
	return [...]string{"cannot tell", "supports", "goes against", "vacuous"}[v]
}

// Source is whose claim it is. Only the paper's count for or against the paper.
type Source uint8

// The sources.
const (
	Basin Source = iota
	Paper
)

func (s Source) String() string { return [...]string{"basin", "paper"}[s] }

// owner is the source as an adjective.
func (s Source) owner() string { return [...]string{"basin's own", "the paper's"}[s] }

// Finding is a claim, what was measured, and the verdict that follows.
type Finding struct {
	Claim    string
	Source   Source
	Measured string
	Verdict  Verdict
	Obstacle string // why the settings cannot test the claim, if that is so
}

// Evidence is all that is said in support of the verdict.
func (f Finding) Evidence() string {
	if f.Measured == "" || f.Obstacle == "" {
		return f.Measured + f.Obstacle
	}
	return f.Measured + " " + f.Obstacle
}
