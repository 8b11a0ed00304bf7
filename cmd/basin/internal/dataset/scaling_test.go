package dataset

import (
	"slices"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
)

func TestScalingsServeATestFile(t *testing.T) {
	path := ft.Write(t, "train", "x,same,kind,y\n2,7,a,1\n6,7,b,5\n")
	files := TestFiles{Path: ft.Write(t, "test", "y,kind,same,x\n5,a,8,10\n")}
	for scaling, want := range map[Scaling][]float64{ // the inputs, the target and the class
		Range: {2, 0, 1, 0, 1, 1, 1}, Standard: {3, 0, 1, 0, 1, 1, 1}, Unscaled: {10, 8, 1, 0, 5, 1},
	} {
		p, err := LoadPopulation(t.Context(), path, Flags{Target: "y"}, scaling)
		if err != nil {
			t.Fatal(err)
		}
		p.Schema = *throughJSON(t, &p.Schema)
		test, err := p.LoadTest(t.Context(), files)
		if err != nil || !slices.Equal(slices.Concat(test.X, test.Y, test.Class), want) {
			t.Errorf("%s: got %+v, %v; want %v", scaling, test, err, want)
		}
	}
}
