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
	Figure    *Figure
}

// sentence is something that was found, and the index of the section that found it.
type sentence struct {
	Text    string
	Section int
}

// mostSentences leaves room on one screen for the tally and the figure.
const mostSentences = 5

// newOverview takes the sections' highlights. If they are few, it adds findings, the paper's first.
func newOverview(sections []Section) overview {
	o := overview{Tally: tally(sections), Figure: mainFigure(sections)}
	for i, s := range sections {
		if s.Highlight != "" {
			o.Sentences = append(o.Sentences, sentence{s.Highlight, i})
		}
	}
	for _, source := range []Source{Paper, Basin} {
		for i, s := range sections {
			for _, f := range s.findingsOf(source) {
				o.Sentences = append(o.Sentences, sentence{f.sentence(), i})
			}
		}
	}
	o.Sentences = o.Sentences[:min(len(o.Sentences), mostSentences)]
	return o
}

func (s Section) findingsOf(source Source) []Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.Source != source })
}

var verbs = [...]string{Supports: "supports", GoesAgainst: "goes against", Vacuous: "finds a vacuous bound in", CannotTell: "cannot tell on"}

func (f Finding) sentence() string {
	return strings.TrimSpace(fmt.Sprintf("This run %s %s claim: “%s” %s", verbs[f.Verdict], f.Source.owner(), f.Claim, f.Obstacle))
}

// tally counts the paper's claims, and names the experiments that go against them.
func tally(sections []Section) string {
	var counts [len(verbs)]int
	var opposed []string
	total := 0
	for _, s := range sections {
		for _, f := range s.findingsOf(Paper) {
			counts[f.Verdict]++
			total++
			if f.Verdict == GoesAgainst && !slices.Contains(opposed, s.Name) {
				opposed = append(opposed, s.Name)
			}
		}
	}
	if total == 0 {
		return "None of the claims tested here is the paper's."
	}
	against := fmt.Sprint(counts[GoesAgainst])
	if opposed != nil {
		against += " (in " + strings.Join(opposed, ", ") + ")"
	}
	vacuous := ""
	if counts[Vacuous] > 0 {
		vacuous = fmt.Sprintf(" finds %d vacuous,", counts[Vacuous])
	}
	return fmt.Sprintf("Of the paper's claims, this run tests %d: it supports %d, goes against %s,%s and cannot tell on %d.",
		total, counts[Supports], against, vacuous, counts[CannotTell])
}

// mainFigure is the first figure of the first section with a highlight, or else of any.
func mainFigure(sections []Section) *Figure {
	for _, needsHighlight := range []bool{true, false} {
		for _, s := range sections {
			if len(s.Figures) > 0 && (s.Highlight != "" || !needsHighlight) {
				return &s.Figures[0]
			}
		}
	}
	return nil
}
