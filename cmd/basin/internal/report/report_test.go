package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEachOfThePapersClaimsCountsOnce(t *testing.T) {
	own := Section{Name: "mine", Findings: []Finding{{Verdict: GoesAgainst}, {Verdict: Supports}}}
	papers := func(name string, verdicts ...Verdict) Section {
		s := Section{Name: name}
		for i, v := range verdicts {
			s.Findings = append(s.Findings, Finding{Claim: fmt.Sprint(i), Source: Paper, Verdict: v})
		}
		return s
	}
	for want, sections := range map[string][]Section{
		"None of the claims tested here is the paper's.": {own},
		"Of the paper's claims and assumptions, this run tests 4: it supports 2, goes against 1 (in b), and cannot tell on 1.": {
			own, papers("a", CannotTell, Supports, Supports, CannotTell), papers("b", Supports, CannotTell, GoesAgainst),
		},
	} {
		if got := tally(sections); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestThePageOpensWithFiveSentencesAndTheMainFigures(t *testing.T) {
	sections := []Section{
		{Name: "a", Findings: slices.Repeat([]Finding{{Claim: "Ours."}}, 9), Figures: []Figure{{Caption: "A lesser figure."}}},
		{Name: "b", Highlight: "Found <this>.", Findings: []Finding{{Claim: "Theirs.", Source: Paper, Obstacle: "Set x."}}, Figures: []Figure{{Caption: "The main figure."}}},
		{Name: "c", Highlight: "And that.", Figures: []Figure{{Caption: "The one beside it."}}},
	}
	html, err := HTML("v", sections)
	if err != nil {
		t.Fatal(err)
	}
	opening, _, _ := strings.Cut(string(html), "<table")
	rest := opening
	for _, part := range []string{
		"Found &lt;this&gt;.", "“Theirs.” Set x.", "“Ours.”", "this run tests 1", "The main figure.", "The one beside it.",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or out of order, in\n%s", part, opening)
		}
	}
	if got := strings.Count(opening, "<li>"); got != mostSentences+1 {
		t.Errorf("the page opens with %d sentences", got)
	}
}
