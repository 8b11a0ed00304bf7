package report

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyThePapersClaimsAreCounted(t *testing.T) {
	own := Section{Name: "mine", Findings: []Finding{{Verdict: GoesAgainst}, {Verdict: Supports}}}
	papers := Section{Name: "theirs", Findings: []Finding{{Source: Paper, Verdict: GoesAgainst}, {Source: Paper, Verdict: Vacuous}, {Source: Paper, Verdict: GoesAgainst}}}
	for want, sections := range map[string][]Section{
		"None of the claims tested here is the paper's.": {own},
		"Of the paper's claims, this run tests 3: it supports 0, goes against 2 (in theirs), finds 1 vacuous, and cannot tell on 0.": {own, papers},
	} {
		if got := tally(sections); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestThePageOpensWithFiveSentencesAndTheMainFigure(t *testing.T) {
	sections := []Section{
		{Name: "a", Findings: slices.Repeat([]Finding{{Claim: "Ours."}}, 9), Figures: []Figure{{Caption: "A lesser figure."}}},
		{Name: "b", Highlight: "Found <this>.", Findings: []Finding{{Claim: "Theirs.", Source: Paper, Obstacle: "Set x."}}, Figures: []Figure{{Caption: "The main figure."}}},
	}
	html, err := HTML("v", sections)
	if err != nil {
		t.Fatal(err)
	}
	opening, _, _ := strings.Cut(string(html), "<table")
	rest := opening
	for _, part := range []string{"Found &lt;this&gt;.", "“Theirs.” Set x.", "“Ours.”", "this run tests 1", "The main figure."} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or out of order, in\n%s", part, opening)
		}
	}
	if got := strings.Count(opening, "<li>"); got != mostSentences+1 {
		t.Errorf("the page opens with %d sentences", got)
	}
}
