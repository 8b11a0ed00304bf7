package suite

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

func TestARunWithoutPeersShowsThemMissing(t *testing.T) {
	names := []string{"dense/float32/fixed/16x16x16", "dense/float64/fixed/257x129x67", "noise/float32/4096", "spectral/64x64"}
	cases := slices.DeleteFunc(Cases(1), func(c Case) bool { return !slices.Contains(names, c.Name) })
	if len(cases) != len(names) {
		t.Fatalf("found %d of the cases %q", len(cases), names)
	}
	schedule := contest.Schedule{Rounds: 1, Sample: 100 * time.Microsecond}
	board, err := Run(Config{Schedule: schedule, Module: t.TempDir(), Peers: t.TempDir(), Progress: io.Discard}, cases)
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range board.Problems {
		if strings.Contains(problem, "wrong result") {
			t.Error(problem)
		}
	}
	report := board.Markdown("")
	for _, want := range []string{"LIBXSMM is missing", "| missing |", "| gonum | oneDNN | vek |", "not measured"} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in\n%s", want, report)
		}
	}
}

func TestLayerCheckCatchesMistakes(t *testing.T) {
	l := operand.NewLayer[float32](operand.Shape{M: 9, N: 21, K: 300})
	right := func() { kernels.LinearReLU(l.Y, l.X, l.W, l.Bias) }
	for name, call := range map[string]func(){
		"right":         right,
		"nothing done":  func() {},
		"no bias":       func() { kernels.LinearReLU(l.Y, l.X, l.W, nil) },
		"no ReLU":       func() { kernels.Linear(l.Y, l.X, l.W, l.Bias) },
		"last one lost": func() { right(); l.Y.Data[len(l.Y.Data)-1] = float32(math.NaN()) },
		"half precision": func() {
			right()
			for i, y := range l.Y.Data {
				l.Y.Data[i] = math.Float32frombits(math.Float32bits(y) &^ 0x1fff)
			}
		},
	} {
		if _, err := layerTask(l).local(basin, "", call).Check(); (err == nil) != (name == "right") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNormalCheckCatchesOtherDistributions(t *testing.T) {
	uniform := operand.Random[float64](1, 4096, 1).Data
	for i := range uniform {
		uniform[i] *= math.Sqrt(3) // the right mean and variance
	}
	if verifyNormal(uniform) == nil {
		t.Error("uniform values passed")
	}
	if err := verifyNormal(operand.Gaussian[float64](1, 4096, 1).Data); err != nil {
		t.Error(err)
	}
}

func TestSGDCheckCatchesOtherWork(t *testing.T) {
	for name, change := range map[string]func(*sgdTask){
		"right":          func(*sgdTask) {},
		"half the steps": func(t *sgdTask) { t.ensemble.Steps /= 2 },
		"another loss":   func(t *sgdTask) { t.ensemble.Network = sharing(t.Training).Network },
	} {
		task := sgdCase{Training: training(33, 6, 5, 3, 1), replicas: 20, steps: 10}.newTask()
		change(task)
		if _, err := task.entry("").Check(); (err == nil) != (name == "right") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRandomShapesAreOddAndFollowTheSeed(t *testing.T) {
	shapes := randomShapes(1, 200)
	if !slices.Equal(shapes, randomShapes(1, 200)) || slices.Equal(shapes, randomShapes(2, 200)) {
		t.Error("the shapes are not a function of the seed")
	}
	for _, s := range shapes {
		if s.M*s.N*s.K%2 == 0 {
			t.Errorf("%v has an even size", s)
		}
	}
}

func TestFewRowShapesHaveEachNumberOfRows(t *testing.T) {
	for i, s := range fewRowShapes(1, 200) {
		if s.M != 1+i%8 || min(s.N, s.K) < 4 || max(s.N, s.K) > 4096 {
			t.Errorf("shape %d is %v", i, s)
		}
	}
	if slices.Equal(fewRowShapes(1, 24), fewRowShapes(2, 24)) {
		t.Error("the shapes do not follow the seed")
	}
}
