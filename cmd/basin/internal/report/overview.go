package report

import (
	"fmt"
	"slices"
	"strings"
)

// overview is the report's first screen.
type overview struct {
	Sentences []sentence
	Tally     string
	Figures   []Figure
}

// sentence is something that was found, and the index of the section that found it.
type sentence struct {
	Text    string
	Section int
}

// mostSentences leaves room on one screen for the tally and the figures.
const mostSentences = 5

// newOverview takes the sections' highlights. If they are few, it adds findings, the paper's first.
func newOverview(sections []Section) overview {
	o := overview{Tally: tally(sections), Figures: mainFigures(sections)}
	for i, s := range sections {
		if s.Highlight != "" {
			o.Sentences = append(o.Sentences, sentence{s.Highlight, i})
		}
	}
	for _, source := range []Source{Paper, Basin} {
		for _, r := range rowsOf(sections, source) {
			o.Sentences = append(o.Sentences, sentence{r.sentence(), r.Section})
		}
	}
	o.Sentences = o.Sentences[:min(len(o.Sentences), mostSentences)]
	return o
}

// row is a finding, and the index of its section.
type row struct {
	Finding
	Section int
}

// weight orders the verdicts on one claim by how much they say.
var weight = [...]int{CannotTell: 0, Vacuous: 1, Supports: 2, GoesAgainst: 3}

// rowsOf lists the findings on one source's claims. A claim of the paper's that several experiments bear on
// has one row: the first of those that say most.
func rowsOf(sections []Section, source Source) (rows []row) {
	for i, s := range sections {
		for _, f := range s.Findings {
			if f.Source != source {
				continue
			}
			same := slices.IndexFunc(rows, func(r row) bool { return source == Paper && r.Claim == f.Claim })
			if same < 0 {
				rows = append(rows, row{f, i})
			} else if weight[f.Verdict] > weight[rows[same].Verdict] {
				rows[same] = row{f, i}
			}
		}
	}
	return rows
}

var verbs = [...]string{
	Supports: "supports", GoesAgainst: "goes against",
	Vacuous: "finds a vacuous bound in", CannotTell: "cannot tell on",
}

func (f Finding) sentence() string {
	return strings.TrimSpace(
		fmt.Sprintf("This run %s %s claim: “%s” %s", verbs[f.Verdict], f.Source.owner(), f.Claim, f.Obstacle))
}

// tally counts the paper's claims, and names the experiments that go against them.
func tally(sections []Section) string {
	var counts [len(verbs)]int
	var opposed []string
	rows := rowsOf(sections, Paper)
	for _, r := range rows {
		counts[r.Verdict]++
		if name := sections[r.Section].Name; r.Verdict == GoesAgainst && !slices.Contains(opposed, name) {
			opposed = append(opposed, name)
		}
	}
	if len(rows) == 0 {
		return "None of the claims tested here is the paper's."
	}
	against := fmt.Sprint(counts[GoesAgainst])
	if opposed != nil {
		against += " (in " + strings.Join(opposed, ", ") + ")"
	}
	return fmt.Sprintf("Of the paper's claims and assumptions, this run tests %d: "+
		"it supports %d, goes against %s, and cannot tell on %d.",
		len(rows), counts[Supports], against, counts[CannotTell])
}

// mainFigures are the first figures of the first two sections with a highlight, or else the first figure of all.
func mainFigures(sections []Section) (figures []Figure) {
	drawn := slices.DeleteFunc(slices.Clone(sections), func(s Section) bool { return len(s.Figures) == 0 })
	for _, s := range drawn {
		if s.Highlight != "" && len(figures) < 2 {
			figures = append(figures, s.Figures[0])
		}
	}
	if figures == nil && len(drawn) > 0 {
		return drawn[0].Figures[:1]
	}
	return figures
}
