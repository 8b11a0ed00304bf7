package figure

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// texts parses an SVG document and returns the text that it shows.
func texts(t rapid.TB, svg []byte) string {
	t.Helper()
	var shown strings.Builder
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return shown.String()
		} else if err != nil {
			t.Fatalf("not XML: %v", err)
		}
		if data, ok := token.(xml.CharData); ok {
			shown.Write(data)
		}
	}
}

func TestAnyNumbersGiveAValidDocument(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1 + 1e-15, -1, 5e-324, 1e299, math.NaN(), math.Inf(1), math.Inf(-1)}))
	point := rapid.Custom(func(t *rapid.T) Point {
		return Point{number.Draw(t, "x"), number.Draw(t, "y"), number.Draw(t, "low"), number.Draw(t, "high")}
	})
	rapid.Check(t, func(t *rapid.T) {
		svg := Chart{
			X:      Axis{Log: rapid.Bool().Draw(t, "log x")},
			Y:      Axis{Log: rapid.Bool().Draw(t, "log y")},
			Series: []Series{{Style: Style(rapid.IntRange(0, int(Reference)).Draw(t, "style")), Points: rapid.SliceOfN(point, 0, 6).Draw(t, "points")}},
		}.SVG()
		texts(t, svg)
		if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
			t.Fatalf("a coordinate is not finite:\n%s", svg)
		}
	})
}

func TestLegendAccountsForWhatIsNotDrawn(t *testing.T) {
	chart := Chart{Y: Axis{Log: true}, Series: []Series{{Points: []Point{{X: 1, Y: 1}, {X: 2}, {X: 3, Y: math.NaN()}, {X: 4, Y: math.Inf(1)}}}}}
	shown := texts(t, chart.SVG())
	for _, want := range []string{"zero or less", "2 undefined or infinite"} {
		if !strings.Contains(shown, want) {
			t.Errorf("the legend lacks %q: %s", want, shown)
		}
	}
}

func TestLabelsStayText(t *testing.T) {
	const hostile = "</text><script>alert(1)</script>\x1b\x00"
	svg := Chart{X: Axis{Label: hostile, Names: []string{hostile}}, Series: []Series{{Name: hostile}}}.SVG()
	if n := strings.Count(texts(t, svg), "<script>alert(1)</script>"); n != 3 {
		t.Errorf("the label is shown as text %d times, want 3", n)
	}
}

func TestTicksAreRound(t *testing.T) {
	if got, want := roundSteps(-300, 12300), []float64{0, 2000, 4000, 6000, 8000, 10000, 12000}; !slices.Equal(got, want) {
		t.Errorf("linear ticks %v, want %v", got, want)
	}
	if got, want := decades(3, 5000), []float64{10, 100, 1000}; !slices.Equal(got, want) {
		t.Errorf("log ticks %v, want %v", got, want)
	}
}
