package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
	"github.com/basin/basin/sgd/stagnation"
	"github.com/basin/basin/tensorfile"
)

// array reads one tensor of a file, and checks its shape.
func array(t *testing.T, path, name string, shape ...int) kernels.Matrix[float64] {
	t.Helper()
	file, err := tensorfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	m, err := tensorfile.Read[float64](file, name)
	if err != nil || !slices.ContainsFunc(file.Tensors(), func(i tensorfile.Info) bool { return i.Name == name && slices.Equal(i.Shape, shape) }) {
		t.Fatalf("%s has no %s of the shape %v: %v, %v", path, name, shape, file.Tensors(), err)
	}
	return m
}

func mustBeNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) && (!math.IsNaN(got) || !math.IsNaN(want)) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// tanhRisk is the mean bounded loss of a 4-2-1 tanh network with biases, written out.
func tanhRisk(w, x, y []float64) (risk float64) {
	for i, target := range y {
		in := x[4*i : 4*i+4]
		r := w[10]*math.Tanh(floats.Dot(w[:4], in)+w[4]) + w[11]*math.Tanh(floats.Dot(w[5:9], in)+w[9]) + w[12] - target
		risk += (1 - math.Exp(-r*r/2)) / float64(len(y))
	}
	return risk
}

func TestExportedNumbersFollowFromTheExportedArrays(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small(sets("precision=float64 activation=tanh bias=true optimizer=momentum eta=0.05 steps=45")...)...)
	mustRun(t, strings.Fields("export results/stagnation --replicas 39,2-3,3-20 --every 10 --out e")...)
	const n, d, npz = 20, 13, "e/arrays.npz"
	start, final, path := array(t, npz, "start", n, d), array(t, npz, "final", n, d), array(t, npz, "path", n, 6, d)
	x, y, replicas := array(t, npz, "x", n, 32, 4), array(t, npz, "y", n, 32, 1), array(t, npz, "replica", n).Data
	if steps := array(t, npz, "steps", 6).Data; !slices.Equal(steps, []float64{0, 10, 20, 30, 40, 45}) || replicas[0] != 2 || replicas[19] != 39 {
		t.Errorf("the steps are %v, and the replicas %v", steps, replicas)
	}
	for i := range n {
		w, column := final.Row(i), func(name string) float64 { return cell(t, "e/outcomes.csv", i, name) }
		if !slices.Equal(path.Row(i)[:d], start.Row(i)) || !slices.Equal(path.Row(i)[5*d:], w) || column("replica") != replicas[i] {
			t.Errorf("row %d: the path does not lead from the start to the end", i)
		}
		risk := func(w []float64) float64 { return tanhRisk(w, x.Row(i), y.Row(i)) }
		mustBeNear(t, "train_risk", column("train_risk"), risk(w), 1e-12)
		mustBeNear(t, "gap", column("gap"), column("risk")-risk(w), 1e-12)
		mustBeNear(t, "l21_norm", column("l21_norm"), floats.Norm(w[:5], 2)+floats.Norm(w[5:10], 2)+floats.Norm(w[10:], 2), 1e-12)
		mustBeNear(t, "distance_from_start", column("distance_from_start"), floats.Distance(w, start.Row(i), 2), 1e-12)
		var hessian mat.SymDense
		var eigen mat.EigenSym
		fd.Hessian(&hessian, risk, w, &fd.Settings{Formula: fd.Central, Step: 1e-4})
		eigen.Factorize(&hessian, false)
		mustBeNear(t, "sharpness", column("sharpness"), slices.Max(eigen.Values(nil)), 1e-4)
	}
}

func TestExportedEntriesAndExitsAreThoseOfThePaths(t *testing.T) {
	t.Chdir(t.TempDir())
	const n, steps = 20, 200
	mustRun(t, small(sets("replicas=20 steps=200 start=minimum m=32 box=0 eta=0.5 hold=60 tau=10 delta=[0.3,1,1.5,50]")...)...)
	mustRun(t, strings.Fields("export results/stagnation --every 1 --out paths")...)
	if out, err := process(t, []string{"BASIN_ISA=generic"}, strings.Fields("export results/stagnation --threads 1 --out plain")...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if contentOf(t, "plain/outcomes.csv") != contentOf(t, "paths/outcomes.csv") {
		t.Error("the outcomes depend on --every, the threads or the CPU")
	}
	narrow := func(w []float64) (narrowed []float32) {
		for _, v := range w {
			narrowed = append(narrowed, float32(v))
		}
		return narrowed
	}
	set, err := stagnation.NewMinima(sgd.Network{Widths: []int{4, 2, 1}}, stagnation.Geometry{Rho: math.Ln2}, narrow(array(t, "paths/arrays.npz", "minima", 1, 10).Data))
	if err != nil {
		t.Fatal(err)
	}
	paths, returns := array(t, "paths/arrays.npz", "path", n, steps+1, 10), 0
	for i := range n {
		var distances []float64
		for w := range slices.Chunk(paths.Row(i), 10) {
			distances = append(distances, set.Distance(narrow(w)))
		}
		mustBeNear(t, "distance", cell(t, "plain/outcomes.csv", i, "distance"), distances[steps], 0)
		for _, delta := range []float64{0.3, 1, 1.5, 50} {
			first, last := math.NaN(), math.NaN()
			for step, distance := range distances {
				if distance > delta {
					if last = float64(step); math.IsNaN(first) {
						first = last
					}
				}
			}
			for name, want := range map[string]float64{"first_entry_": 0, "first_exit_": first, "last_exit_": last} {
				mustBeNear(t, fmt.Sprint(name, delta), cell(t, "plain/outcomes.csv", i, fmt.Sprint(name, delta)), want, 0)
			}
			if first < last && last < steps {
				returns++
			}
		}
	}
	if returns == 0 {
		t.Error("no replica left and came back")
	}
}

func TestStoredRunsExportTheirOwnReplicas(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, _ string) {
		before := snapshot(t, "results")
		mean := func(name, column string) (sum float64) {
			mustRun(t, "export", "results/"+name, "--every", "7", "--out", "e")
			n := len(rowsOfCSV(t, "e/outcomes.csv")) - 1
			for i := range n {
				sum += cell(t, "e/outcomes.csv", i, column)
			}
			return sum / float64(n)
		}
		for name, c := range map[string]struct{ table, stored, exported string }{
			"stagnation": {"replicas", "spectral_product", "spectral_product"}, "optimizers": {"replicas", "spectral_product", "spectral_product"},
			"data": {"replicas", "spectral_product", "spectral_product"}, "gap": {"gap", "plain_gap", "gap"}, "drift": {"drift", "distance", "distance_from_start"},
		} {
			want := cell(t, filepath.Join("results", name, c.table+".csv"), 0, c.stored)
			if mustBeNear(t, name+": "+c.exported, mean(name, c.exported), want, 1e-5*math.Abs(want)); math.IsNaN(want) {
				t.Errorf("%s has no %s", name, c.stored)
			}
		}
		for _, name := range []string{"rate", "landscape", "horizon", "wells", "../shards/stagnation/shard-1-of-2"} {
			if risk := mean(name, "risk"); !(risk > 0) {
				t.Errorf("%s: the mean risk is %v", name, risk)
			}
		}
		mustRefuse(t, exitFailed, strings.Fields("export results/ascent --out e"), "ascent", "trains no replicas")
		if !maps.Equal(before, snapshot(t, "results")) {
			t.Error("exporting changed the run")
		}
	})
}

func TestExportFindsTheRunsDataAndNoOther(t *testing.T) {
	t.Chdir(t.TempDir())
	putClasses(t)
	putFile(t, "it's here.csv", contentOf(t, "rows.csv"))
	mustRun(t, slices.Concat(onClasses("stagnation --target name --ignore number --out results"), []string{"--data", "it's here.csv"})...)
	putFile(t, "elsewhere/keep", "")
	t.Chdir("elsewhere")
	args := strings.Fields("export ../results/stagnation --out e")
	mustRun(t, args...)
	if y := array(t, "e/arrays.npz", "y", 3, 16, 3); floats.Sum(y.Data) != 3*16 || slices.Max(y.Data) != 1 {
		t.Errorf("the classes are not one-hot: %v", y.Data)
	}
	first := snapshot(t, "e")
	putFile(t, "../it's here.csv", contentOf(t, "../rows.csv")+"1,1,a,0\n")
	mustRefuse(t, exitFailed, args, "other numbers", "--data")
	if mustRun(t, append(args, strings.Fields("--data ../rows.csv --target name --ignore number")...)...); !maps.Equal(first, snapshot(t, "e")) {
		t.Error("the same numbers from another file gave another export")
	}
}

func TestExportFindsTheDataOfAShard(t *testing.T) {
	t.Chdir(t.TempDir())
	putClasses(t)
	mustRun(t, onClasses("stagnation --target name --ignore number --out results --shard 0/2")...)
	t.Chdir("results")
	mustMention(t, mustRun(t, strings.Fields("export stagnation/shard-0-of-2 --out e")...).stdout, "3 of 3 replicas")
}

func TestExportOfReplicasThatDivergeOrHaveNoNetwork(t *testing.T) {
	inTinyFolder(t)
	mustRun(t, small(sets("eta=1e10 box=0 replicas=2 start=minimum")...)...)
	mustRun(t, strings.Fields("export results/stagnation --every 100 --out e")...)
	if row := strings.Join(rowsOfCSV(t, "e/outcomes.csv")[1], ","); !strings.HasPrefix(row, "0,1,true,,,,,,,,,,0,1,300,") {
		t.Errorf("the row is %s", row)
	}
	if path := array(t, "e/arrays.npz", "path", 2, 4, 10).Row(1); floats.HasNaN(path[:10]) || !math.IsNaN(path[10]) || !math.IsNaN(path[39]) {
		t.Errorf("the path is %v", path)
	}

	mustRun(t, tinyWells()...)
	mustRun(t, strings.Fields("export results/wells --out e")...)
	wells := func(x float64) float64 { return 1 - math.Exp(-(x+1)*(x+1)/0.5)/2 - math.Exp(-(x-1)*(x-1)/0.045)/2 }
	for i, x := range array(t, "e/arrays.npz", "final", 70, 1).Data {
		mustBeNear(t, "the curvature", cell(t, "e/outcomes.csv", i, "sharpness"), fd.Derivative(wells, x, &fd.Settings{Formula: fd.Central2nd}), 1e-4)
	}
}

func TestExportRefusesMistakesAndKeepsWhatIsThere(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small("--set", "sweep.m=[4,8]")...)
	mustRun(t, small(append(sets("replicas=1000000 steps=1000"), "--shard", "99999/100000", "--out", "large")...)...)
	for flags, words := range map[string][]string{
		"results/stagnation --point 2":                     {"--point 2", "1: m = 8"},
		"results/stagnation --replicas 40":                 {"0 to 39"},
		"results/stagnation --replicas 3-1":                {"--replicas 3-1"},
		"results/stagnation --replicas 1,":                 {"--replicas 1,"},
		"results/stagnation --every 0":                     {"--every 0"},
		"results/stagnation --data x --target y":           {"teacher"},
		"large/stagnation/shard-99999-of-100000 --every 1": {"38.24 GiB", "--every"},
	} {
		mustRefuse(t, exitUsage, strings.Fields("export --out e "+flags), words...)
	}
	mustRefuse(t, exitFailed, strings.Fields("export results --out e"), filepath.Join("results", "stagnation"))
	args := strings.Fields("export results/stagnation --point 1 --out e")
	for _, name := range []string{"outcomes.csv", "arrays.npz"} {
		putFile(t, "e/"+name, "replica,mine\n")
		mustRefuse(t, exitFailed, args, name, "was not written by basin")
		mustRemove(t, "e")
	}
	ctx, cancel := context.WithCancel(t.Context())
	stderr := cancelOn{"exporting point 0 of 2", cancel, new(strings.Builder)}
	status := execute(ctx, strings.Fields("export results/stagnation --out e"), io.Discard, stderr)
	if _, err := os.Stat("e"); status != exitFailed || err == nil || !strings.Contains(stderr.text.String(), "interrupted") {
		t.Errorf("an interrupted export has the status %d, and says %s", status, stderr.text)
	}
}

func TestMeasuresAreTheMeansOfTheExportedColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	names := strings.Fields("train_risk risk gap sharpness l21_norm frobenius_norm spectral_product distance_from_start")
	mustRun(t, small()...)
	o := mustRun(t, small("--set", "measure="+strings.Join(names, ","))...)
	mustMention(t, o.stderr, fmt.Sprint("reusing 41 of ", 41+40*len(names)))
	mustRun(t, "export", "results/stagnation", "--out", "e")
	for row, name := range names {
		mean := 0.0
		for replica := range 40 {
			mean += cell(t, "e/outcomes.csv", replica, name) / 40
		}
		mustBeNear(t, name, cell(t, "results/stagnation/measures.csv", row, "value"), mean, 1e-5*math.Abs(mean))
	}
	mustRefuse(t, exitUsage, strings.Fields("run wells --set measure=l21_norm"), "l21_norm", "does not apply")
}
