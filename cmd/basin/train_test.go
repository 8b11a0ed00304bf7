package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/internal/filetest"
)

// plot is a row of the tables that these tests train on. Its height is a
// function of the rest, and its band is the third in which a+b falls.
type plot struct {
	a, b, height float64
	soil, band   string
}

func putPlots(t *testing.T, path string, rows int, seed uint64) []plot {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	plots, text := make([]plot, rows), "a,b,soil,height,band\n"
	for i := range plots {
		p := plot{a: float64(random.IntN(100)), b: float64(random.IntN(100)), soil: []string{"clay", "sand"}[i%2]}
		p.height = 500 + math.Abs(p.a-p.b) + float64(30*(i%2))
		p.band = []string{"low", "mid", "top"}[int(p.a+p.b)/67]
		plots[i], text = p, text+fmt.Sprintf("%v,%v,%s,%v,%s\n", p.a, p.b, p.soil, p.height, p.band)
	}
	putFile(t, path, text)
	return plots
}

// trainResult is the output of train --json, as a user's script would read it.
type trainResult struct {
	Rows, Features  int
	Task            string
	TestRows        int     `json:"test_rows"`
	TrainLoss       float64 `json:"train_loss"`
	TestLoss        float64 `json:"test_loss"`
	Gap             float64
	GapError        float64 `json:"gap_error"`
	TestAccuracy    float64 `json:"test_accuracy"`
	TestRMSE        float64 `json:"test_rmse"`
	SpectralProduct float64 `json:"spectral_product"`
	Bounds          map[string]float64
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func trainPlots(more ...string) []string {
	return append([]string{"train", "plots.csv", "--hidden", "24", "--json"}, more...)
}

func TestTrainLearnsByEveryRuleAndLoss(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 200, 1)
	for _, flags := range []string{"--rule minibatch", "--rule gaussian", "--rule sgld", "--loss squared", "--loss bounded --activation tanh"} {
		o := mustRun(t, trainPlots(strings.Fields("--target band --ignore height "+flags)...)...)
		mustMention(t, o.stderr, `"band" for 3 classes`, "held out 40 of 200")
		if r := decoded[trainResult](t, o.stdout); r.Rows != 200 || r.Features != 4 || r.Task != "classes" || r.TestAccuracy < 0.8 {
			t.Errorf("%s: classes gave %+v", flags, r)
		}
		// The heights' standard deviation is 28.
		o = mustRun(t, trainPlots(strings.Fields("--target height --ignore band "+flags)...)...)
		r := decoded[trainResult](t, o.stdout)
		if r.Task != "regression" || r.TestRMSE <= 0 || r.TestRMSE > 9 || (r.Bounds == nil) != (flags == "--loss squared") {
			t.Errorf("%s: regression gave %+v", flags, r)
		}
		if _, hasReLUBound := r.Bounds["golowich"]; hasReLUBound != strings.HasPrefix(flags, "--rule") {
			t.Errorf("%s: the bounds are %v", flags, r.Bounds)
		}
	}
}

// savedNetwork reads weights.safetensors by the format's specification alone.
func savedNetwork(t *testing.T, path string) ([]*mat.Dense, dataset.Encoding) {
	t.Helper()
	file := contentOf(t, path)
	start := 8 + int(binary.LittleEndian.Uint64([]byte(file)))
	header := decoded[map[string]struct {
		Shape    [2]int
		Offsets  [2]int `json:"data_offsets"`
		Encoding string
	}](t, file[8:start])
	var layers []*mat.Dense
	for _, name := range []string{"0.weight", "2.weight"} {
		entry := header[name]
		var values []float64
		for word := range slices.Chunk([]byte(file[start:][entry.Offsets[0]:entry.Offsets[1]]), 4) {
			values = append(values, float64(math.Float32frombits(binary.LittleEndian.Uint32(word))))
		}
		layers = append(layers, mat.NewDense(entry.Shape[0], entry.Shape[1], values))
	}
	return layers, decoded[dataset.Encoding](t, header["__metadata__"].Encoding)
}

func TestSavedWeightsGiveTheReportedScores(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 100, 1)
	test := putPlots(t, "test.csv", 50, 2)
	r := decoded[trainResult](t, mustRun(t, trainPlots("--target", "height", "--ignore", "band", "--test", "test.csv", "--epochs", "20", "--out", "model")...).stdout)
	layers, e := savedNetwork(t, "model/weights.safetensors")
	scale := func(value float64, f dataset.Feature) float64 { return (value - *f.Min) / (*f.Max - *f.Min) }
	var losses, misses []float64
	for _, p := range test {
		x := mat.NewVecDense(5, []float64{scale(p.a, e.Features[0]), scale(p.b, e.Features[1]), 0, 0, 1})
		x.SetVec(2+slices.Index(e.Features[2].Categories, p.soil), 1)
		var hidden mat.Dense
		hidden.Mul(layers[0], x)
		hidden.Apply(func(_, _ int, z float64) float64 { return max(z, 0) }, &hidden)
		miss := mat.Dot(layers[1].RowView(0), hidden.ColView(0)) - (p.height-*e.Target.Mean) / *e.Target.Deviation
		losses, misses = append(losses, 1-math.Exp(-miss*miss/2)), append(misses, miss**e.Target.Deviation)
	}
	measured := decoded[struct {
		Network struct {
			Product float64 `json:"spectral_product"`
		}
	}](t, mustRun(t, "norms", "model/weights.safetensors", "--json").stdout)
	mean, deviation := stat.MeanStdDev(losses, nil)
	for what, pair := range map[string][2]float64{
		"rows": {float64(r.Rows), 100}, "test rows": {float64(r.TestRows), 50},
		"test loss": {r.TestLoss, mean}, "gap": {r.Gap, mean - r.TrainLoss}, "gap error": {r.GapError, deviation / math.Sqrt(50)},
		"rms error":        {r.TestRMSE, floats.Norm(misses, 2) / math.Sqrt(50)},
		"spectral product": {r.SpectralProduct, measured.Network.Product},
	} {
		if !(math.Abs(pair[0]-pair[1]) <= 1e-5*math.Abs(pair[1])+1e-6) {
			t.Errorf("%s: reported %v, want %v", what, pair[0], pair[1])
		}
	}
	if curve := contentOf(t, "model/curve.csv"); strings.Count(curve, "\n") != 22 || !strings.Contains(curve, "\n20,140,") {
		t.Errorf("the curve is not epochs 0 to 20:\n%s", curve)
	}
}

func TestTrainDependsOnTheSeedAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 100, 1)
	args := func(out, seed, threads string) []string {
		return trainPlots("--target", "band", "--epochs", "3", "--hidden", "80,80", "--seed", seed, "--threads", threads, "--out", out)
	}
	mustRun(t, args("first", "1", "1")...)
	mustRun(t, args("other", "2", "1")...)
	if text, err := process(t, []string{"BASIN_ISA=generic"}, args("again", "1", "2")...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	if !maps.Equal(snapshot(t, "first"), snapshot(t, "again")) {
		t.Error("the path and the thread count changed the files")
	}
	if contentOf(t, "first/weights.safetensors") == contentOf(t, "other/weights.safetensors") {
		t.Error("the seed did not change the weights")
	}
}

func TestTrainOnImagesAndLabels(t *testing.T) {
	t.Chdir(t.TempDir())
	images, labels := make([]byte, 30*9), make([]byte, 30)
	for i := range labels {
		labels[i], images[9*i+i%3] = byte(i%3), byte(200+i)
	}
	putFile(t, "images", string(filetest.Gzip(filetest.IDX(0x08, []uint32{30, 3, 3}, images))))
	putFile(t, "labels", string(filetest.IDX(0x08, []uint32{30}, labels)))
	for i := range images {
		images[i] = min(images[i], 199)
	}
	putFile(t, "darker", string(filetest.IDX(0x08, []uint32{30, 3, 3}, images)))
	o := mustRun(t, "train", "images", "--labels", "labels", "--test", "darker", "--test-labels", "labels", "--hidden", "0", "--epochs", "50")
	mustMention(t, strings.Join(strings.Fields(o.stdout), " "), "a 10-3 relu network", "accuracy training 30", " 1 gap", "0.weight 3×10")
}

func TestTrainKeepsWhatIsThere(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 20, 1)
	run := func(more ...string) outcome {
		return basin(t, trainPlots(append(more, "--target", "band", "--epochs", "1")...)...)
	}
	run()
	run()
	if contentOf(t, "results-train/plots/train.json") != contentOf(t, "results-train/plots-2/train.json") {
		t.Error("two runs with no --out differ")
	}
	mustMention(t, run("--out", "results-train/plots").stderr, "will replace")
	putFile(t, "mine/weights.safetensors", "precious")
	if o := run("--out", "mine"); o.status != exitFailed || contentOf(t, "mine/weights.safetensors") != "precious" {
		t.Errorf("a file of the user's was not protected: %+v", o)
	}
}

func TestUnfinishedTrainingWritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 50, 1)
	before := snapshot(t, ".")
	for _, target := range []string{"band", "height"} {
		o := basin(t, trainPlots("--target", target, "--rate", "1e10", "--out", "a/b")...)
		if mustMention(t, o.stderr, "diverged at step 1 "); o.status != exitFailed || o.stdout != "" {
			t.Errorf("got %+v", o)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	stderr := cancelOn{"took the target", cancel, new(strings.Builder)}
	if status := execute(ctx, trainPlots("--target", "band"), io.Discard, stderr); status != exitFailed {
		t.Errorf("an interrupted run has the status %d", status)
	}
	mustMention(t, stderr.text.String(), "interrupted")
	if !maps.Equal(before, snapshot(t, ".")) {
		t.Errorf("left behind: %v", slices.Collect(maps.Keys(snapshot(t, "."))))
	}
}

// cancelOn is a stderr that cancels a command when it prints some words.
type cancelOn struct {
	words  string
	cancel func()
	text   *strings.Builder
}

func (c cancelOn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), c.words) {
		c.cancel()
	}
	return c.text.Write(p)
}

func TestTrainAndNormsRefuseBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	putPlots(t, "plots.csv", 20, 1)
	for _, flags := range []string{
		"--hidden 8,x", "--hidden 8,0", "--hidden 99999", "--epochs 0", "--batch 0", "--rate 0", "--rate NaN", "--box=-1", "--beta 1",
		"--task sorting", "--loss huber", "--loss hinge --task regression", "--rule adam", "--loss cross-entropy --task regression", "--test-share 1",
		"--momentum 0.5", "--momentum 1 --optimizer momentum", "--momentum 0 --optimizer nesterov", "--beta1 0.5", "--adam-epsilon 0 --optimizer adam",
		"--optimizer adam --rule sgld", "--optimizer lion", "--sampling reshuffle --rule gaussian", "--tail 3", "--weight-decay=-1", "--warmup=-1", "--init-scale 0",
		"--test-labels x", "--test x --test-share 0.5", "--labels x",
	} {
		words := strings.Fields(flags)
		flag, _, _ := strings.Cut(words[0], "=")
		mustRefuse(t, exitUsage, trainPlots(append(words, "--target", "band")...), flag)
	}
	mustRefuse(t, exitUsage, trainPlots(), "--target")
	mustRefuse(t, exitFailed, trainPlots("--target", "colour"), "plots.csv", "colour", `"band"`)
	mustRefuse(t, exitFailed, []string{"train", "absent.csv", "--target", "1"}, "absent.csv")
	mustRefuse(t, exitFailed, []string{"norms", "plots.csv"}, "plots.csv", "not a safetensors")
}
