package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/train"
)

// putDrawn writes a table of four normal features, each passed through column, and a target y that follows them.
func putDrawn(t *testing.T, path string, rows int, seed uint64, column func(float64) float64, y formula) {
	t.Helper()
	random, text := rand.New(rand.NewPCG(seed, 1)), "a,b,c,d,y\n"
	for range rows {
		var x [4]float64
		for j := range x {
			x[j] = column(random.NormFloat64())
		}
		text += fmt.Sprintf("%.3f,%.3f,%.3f,%.3f,%.4v\n", x[0], x[1], x[2], x[3], y(x, random.NormFloat64()))
	}
	putFile(t, path, text)
}

type formula func(x [4]float64, noise float64) any

func normal(z float64) float64    { return z }
func lognormal(z float64) float64 { return math.Exp(1.5 * z) }

func plane(x [4]float64, noise float64) any  { return x[0] - x[1]/2 + noise }
func saddle(x [4]float64, noise float64) any { return x[0]*x[1] + x[2] + noise/5 }

func thirds(x [4]float64, noise float64) any {
	return []string{"low", "mid", "top"}[int(min(max(x[0]+noise/2+1.5, 0), 2))]
}

// trainRows trains on rows.csv into the folder m, and gives the test error as a multiple of the linear model's.
func trainRows(t *testing.T, flags string) (r train.Report, ratio float64) {
	t.Helper()
	o := mustRun(t, strings.Fields("train rows.csv --target y --json --out m --force "+flags)...)
	r = decoded[train.Report](t, o.stdout)
	if r.TestRMSE != nil {
		return r, float64(*r.TestRMSE / *r.Baselines.Linear.TestRMSE)
	}
	return r, float64((1 - *r.TestAccuracy) / (1 - *r.Baselines.Linear.TestAccuracy))
}

// tensorsHash leaves out the header of the weights' file.
func tensorsHash(t *testing.T, dir string) string {
	t.Helper()
	file := []byte(contentOf(t, dir+"/weights.safetensors"))
	return fmt.Sprintf("%.8x", sha256.Sum256(file[8+binary.LittleEndian.Uint64(file):]))
}

func TestTheDefaultsKeepUpWithALinearModel(t *testing.T) {
	if ranApart(t) {
		return
	}
	t.Chdir(t.TempDir())
	for name, c := range map[string]struct {
		rows   int
		column func(float64) float64
		y      formula
		most   float64
	}{
		"small and noisy": {70, normal, plane, 1.15},
		"skewed":          {400, lognormal, plane, 1.15},
		"curved":          {400, normal, saddle, 0.35},
		"rare large targets": {500, normal, func(x [4]float64, noise float64) any {
			return math.Exp(1.5*x[0]) + noise/5
		}, 0.5},
		"a rare class in the middle": {1500, normal, func(x [4]float64, _ float64) any {
			return fmt.Sprint(math.Hypot(x[0]-0.5, x[1]-0.5) < 0.45)
		}, 0.5},
	} {
		putDrawn(t, "rows.csv", c.rows, 2, c.column, c.y)
		if r, ratio := trainRows(t, ""); !(ratio <= c.most) {
			t.Errorf("%s: after %d epochs, the error is %.3g times the linear model's", name, r.Epochs, ratio)
		}
	}
}

func TestEveryNetworkCanFallBackToTheLinearModel(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, y := range []formula{plane, thirds} {
		putDrawn(t, "rows.csv", 60, 2, normal, y)
		var linear train.Report
		for _, network := range []string{"0", "6", "9,6,7 --bias", "8,8 --activation tanh", "8,8 --activation linear"} {
			r, ratio := trainRows(t, "--tune --epochs 2 --hidden "+network)
			if linear.Widths == nil {
				linear = r
			}
			if r.Epochs != 0 || r.Steps != 0 || math.Abs(ratio-1) > 1e-4 {
				t.Errorf("%s: %d epochs, and %v times the linear model's error", network, r.Epochs, ratio)
			}
			mustBeNear(t, network, float64(r.TrainLoss), float64(linear.TrainLoss), 1e-4)
		}
		for _, flags := range []string{"--hidden 1", "--hidden 8 --loss bounded"} {
			if r, _ := trainRows(t, "--tune --epochs 2 "+flags); r.Epochs != 2 {
				t.Errorf("%s cannot be the linear model, but ran for %d epochs", flags, r.Epochs)
			}
		}
	}
}

const quickTuning = "--tune --epochs 40 --hidden 16,16 "

func TestTuningSeesNoTestRowAndHasTheSameBitsOnEveryPath(t *testing.T) {
	t.Chdir(t.TempDir())
	putDrawn(t, "rows.csv", 100, 3, normal, saddle)
	for seed, y := range []formula{saddle, plane} {
		putDrawn(t, "test.csv", 50, uint64(seed), lognormal, y)
		r, _ := trainRows(t, quickTuning+"--test test.csv")
		if r.Epochs == 0 || tensorsHash(t, "m") != "dcd68af1cefd80b5" {
			t.Errorf("%d epochs gave the weights %s", r.Epochs, tensorsHash(t, "m"))
		}
	}
	again := strings.Fields("train rows.csv --target y --test test.csv --threads 1 --out again " + quickTuning)
	if text, err := process(t, []string{"BASIN_ISA=generic"}, again...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	if !maps.Equal(snapshot(t, "m"), snapshot(t, "again")) {
		t.Error("the path and the thread count changed the files")
	}
	mustRun(t, again...) // what the search chose is no setting, so this is a repeat
}

// A copy of a held-out row among the others would reward a network for learning the noise by heart.
func TestEqualRowsShareAFold(t *testing.T) {
	t.Chdir(t.TempDir())
	putDrawn(t, "rows.csv", 50, 4, normal, func(_ [4]float64, noise float64) any { return noise })
	header, rows, _ := strings.Cut(contentOf(t, "rows.csv"), "\n")
	putFile(t, "rows.csv", header+"\n"+strings.Repeat(rows, 4))
	if r, _ := trainRows(t, "--tune --epochs 80 --hidden 32"); r.Epochs != 0 {
		t.Errorf("noise was trained on for %d epochs", r.Epochs)
	}
}

func TestTuningTakesAFewRowsAndAnyMethodThatItCan(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, rows := range []int{3, 4, 9} {
		putDrawn(t, "rows.csv", rows, 5, normal, plane)
		for _, flags := range []string{"", "--sampling reshuffle", "--optimizer nesterov --warmup 30 --decay power"} {
			if _, ratio := trainRows(t, quickTuning+flags); math.IsNaN(ratio) {
				t.Errorf("%d rows with %q have no score", rows, flags)
			}
		}
	}
	for _, flags := range []string{"--box 3", "--rule sgld", "--rule gaussian"} {
		mustRefuse(t, exitUsage, strings.Fields("train rows.csv --target y --tune "+flags), "--tune")
	}
}

// The hashes and the bound are those of the second release's defaults.
func TestNoTuneGivesTheReleasedBits(t *testing.T) {
	inCopyOf(t, "format2")
	for task, want := range map[string]string{"regression": "575df9e356d322d4", "classes": "0af83cf22ce8d17d"} {
		r, _ := trainRows(t, "--no-tune --task "+task)
		if got := tensorsHash(t, "m"); got != want || r.TestRMSE != nil && r.Bounds.FromStart != 20114.3 {
			t.Errorf("%s gives the weights %s and the bounds %+v", task, got, r.Bounds)
		}
	}
	// A flag that says how to train does the same, and the stored model counts as a repeat of it.
	want := tensorsHash(t, "trained")
	o := mustRun(t, strings.Fields("train rows.csv --target y --hidden 4 --epochs 3 --out trained")...)
	if mustMention(t, o.stderr, "not tuned"); tensorsHash(t, "trained") != want {
		t.Error("the stored model's command line gives other weights")
	}
}

func TestAModelGoesOnAsItWasMade(t *testing.T) {
	for folder, optimizer := range map[string]string{"format1": "sgd", "format2": "sgd", "tuned": "adam"} {
		inCopyOf(t, folder)
		if r, _ := trainRows(t, "--from trained"); r.Settings.Optimizer != optimizer || r.Epochs != *r.Settings.Epochs {
			t.Errorf("%s goes on with %s for %d epochs", folder, r.Settings.Optimizer, r.Epochs)
		}
	}
}

func TestAStoredTunedModelPredictsTheSameAndGoesOnFromWhereItWas(t *testing.T) {
	inCopyOf(t, "tuned")
	if got := mustRun(t, "predict", "trained", "rows.csv").stdout; got != contentOf(t, "predicted.csv") {
		t.Errorf("the predictions are now\n%s", got)
	}
	stored := decoded[train.Report](t, contentOf(t, "trained/train.json"))
	for _, flags := range []string{"--rate 1e-9", "--rate 1e-9 --box 100"} {
		r, _ := trainRows(t, "--from trained --epochs 1 "+flags)
		mustBeNear(t, flags, float64(r.TestLoss), float64(stored.TestLoss), 1e-5)
		if contentOf(t, "m/start.safetensors") != contentOf(t, "trained/weights.safetensors") {
			t.Errorf("%s: the start is not the stored weights", flags)
		}
	}
}
