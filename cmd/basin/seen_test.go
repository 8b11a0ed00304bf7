package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/train"
	"github.com/basin/basin/internal/filetest"
)

// noiseRows returns different rows of two numbers and a random class.
func noiseRows(count int, seed uint64) (rows []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		rows = append(rows, fmt.Sprintf("%.5f,%.5f,%d", random.Float64(), random.NormFloat64(), random.IntN(3)))
	}
	return rows
}

func putRows(t *testing.T, path string, rows []string) {
	t.Helper()
	putFile(t, path, "a,b,y\n"+strings.Join(rows, "\n")+"\n")
}

// trainOn trains on some rows as the file path, and returns those of each set by split.csv.
func trainOn(t *testing.T, path string, rows []string, out, flags string) (trained, tested []string) {
	t.Helper()
	putRows(t, path, rows)
	mustRun(t, strings.Fields("train "+path+" --target y --epochs 2 --hidden 4 --out "+out+" "+flags)...)
	for _, line := range rowsOfCSV(t, out+"/split.csv")[1:] {
		if row := rows[int(numberIn(t, line[0]))-1]; line[1] == "train" {
			trained = append(trained, row)
		} else {
			tested = append(tested, row)
		}
	}
	return trained, tested
}

func mustBeUnseen(t *testing.T, tested []string, count int, trained []string) {
	t.Helper()
	if len(tested) != count {
		t.Errorf("%d rows were held out, want %d", len(tested), count)
	}
	if i := slices.IndexFunc(tested, func(row string) bool { return slices.Contains(trained, row) }); i >= 0 {
		t.Errorf("the test row %s has been trained on", tested[i])
	}
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func TestNoRoundTestsOnARowOfAnEarlierOne(t *testing.T) {
	t.Chdir(t.TempDir())
	rows, others := noiseRows(100, 1), noiseRows(50, 2)
	seen, _ := trainOn(t, "rows.csv", rows, "m", "")
	for _, round := range []struct {
		rows []string
		held int
	}{
		{sorted(rows), 20}, {others, 10}, {slices.Concat(rows[1:], others[:1]), 20},
		{slices.Concat(others, rows, noiseRows(50, 3)), 40}, {seen[:50], 0},
	} {
		trained, tested := trainOn(t, "rows.csv", round.rows, "m", "--from m --seed 5")
		seen = append(seen, trained...)
		mustBeUnseen(t, tested, round.held, seen)
	}
	if r := contentOf(t, "m/train.json"); !strings.Contains(r, `"test_accuracy": null`) {
		t.Errorf("there is a score without test rows: %.900s", r)
	}
}

func TestEqualRowsStayInOneSet(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := noiseRows(100, 1)
	trained, tested := trainOn(t, "thrice.csv", slices.Repeat(rows, 3), "thrice", "")
	mustBeUnseen(t, tested, 60, trained)
	putRows(t, "once.csv", slices.Compact(sorted(tested)))
	putRows(t, "trained.csv", trained)
	errorOn := func(more string) float64 {
		args := "train --from thrice --epochs 1 --rate 1e-9 --json " + more
		return decoded[trainResult](t, mustRun(t, strings.Fields(args)...).stdout).GapError
	}
	want := errorOn("trained.csv --test once.csv")
	mustBeNear(t, "the standard error", errorOn("thrice.csv"), want, want/40)
	// A row that makes up half the table cannot be held out, whichever seed draws it.
	for seed := range 8 {
		lopsided := slices.Concat(rows, slices.Repeat(rows[:1], 100))
		trained, tested = trainOn(t, "half.csv", lopsided, "half", fmt.Sprint("--force --seed ", seed))
		mustBeUnseen(t, tested, 40, trained)
	}
}

func TestRowsThatDifferOnlyInLateDigitsAreNotEqual(t *testing.T) {
	t.Chdir(t.TempDir())
	var rows []string
	for i := range 50 {
		rows = append(rows, fmt.Sprintf("1700000000.%03d,1,%d", i*37%50, i%2))
	}
	seen, _ := trainOn(t, "rows.csv", rows, "m", "")
	_, tested := trainOn(t, "rows.csv", sorted(rows), "m", "--from m")
	mustBeUnseen(t, tested, 10, seen)
}

func TestATestFileLosesItsTrainedRowsInAnyForm(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second, fresh := noiseRows(40, 1), noiseRows(40, 2), noiseRows(7, 3)
	putRows(t, "fresh.csv", fresh)
	trainOn(t, "first.csv", first, "m", "--test fresh.csv")
	putRows(t, "second.csv", second)
	respelled, singles := "id;Y;b;a\n", []float32(nil)
	for i, row := range slices.Concat(first, fresh, second[:9]) {
		cells := strings.Split(row, ",")
		respelled += strings.ReplaceAll(fmt.Sprintf("%d;%s.0;%s00;%s\n", i, cells[2], cells[1], cells[0]), ".", ",")
		for _, cell := range cells {
			singles = append(singles, float32(numberIn(t, cell)))
		}
	}
	data, _ := binary.Append(nil, binary.LittleEndian, singles) // they have a fixed size
	putFile(t, "respelled.csv", respelled)
	putFile(t, "singles.npy", string(filetest.NPY("<f4", "(56, 3)", data)))
	score := func(test string) train.Report {
		o := mustRun(t, strings.Fields("train second.csv --from m --epochs 1 --json --test "+test)...)
		return decoded[train.Report](t, o.stdout)
	}
	want := score("fresh.csv")
	for _, test := range []string{"respelled.csv", "singles.npy"} {
		if got := score(test); got.TestRows != 7 {
			t.Errorf("%s has %d test rows", test, got.TestRows)
		} else {
			mustBeNear(t, test, float64(got.TestLoss), float64(want.TestLoss), 1e-4)
		}
	}
	mustMention(t, mustRun(t, "predict", "m", "singles.npy").stderr, "trained on 40 of them; on the other 16")
}

// forget makes a model's folder what the second release wrote.
func forget(t *testing.T, dir string) {
	t.Helper()
	added := regexp.MustCompile(`(?s),\s*"fingerprint":.*`)
	putFile(t, dir+"/train.json", added.ReplaceAllString(contentOf(t, dir+"/train.json"), "}"))
	mustRemove(t, dir+"/seen.bin")
	mustRemove(t, dir+"/.basin-train")
}

func TestAModelWithoutARecordOfItsRowsGoesOnHonestly(t *testing.T) {
	t.Chdir(t.TempDir())
	rows, others := noiseRows(100, 1), noiseRows(100, 2)
	first, _ := trainOn(t, "rows.csv", rows, "first", "")
	second, _ := trainOn(t, "others.csv", others, "second", "--from first")
	forget(t, "first")
	forget(t, "second")
	both := sorted(slices.Concat(rows, others))
	_, tested := trainOn(t, "both.csv", both, "third", "--from second")
	mustBeUnseen(t, tested, 40, slices.Concat(first, second))

	// Once its file has changed, no row is known to be new, in this round or a later one.
	for _, from := range []string{"first", "second", "m"} {
		_, tested = trainOn(t, "rows.csv", sorted(rows), "m", "--force --from "+from)
		mustBeUnseen(t, tested, 0, nil)
	}
	putRows(t, "fresh.csv", append(noiseRows(9, 3), rows[0]))
	o := mustRun(t, strings.Fields("train rows.csv --from m --epochs 1 --test fresh.csv")...)
	mustMention(t, o.stderr, "left out 1 of", "only if the test file is new")

	_, tested = trainOn(t, "moved.csv", rows, "moved", "--from first")
	mustBeUnseen(t, tested, 20, first)
}

func TestTrainReplacesAnotherModelOnlyIfTold(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := noiseRows(30, 1)
	trainOn(t, "rows.csv", rows, "other", "--seed 2")
	changed := slices.Clone(rows)
	changed[0] = "0.5" + changed[0][len("0.12345"):]
	putRows(t, "changed.csv", changed)
	args := func(more string) []string {
		return strings.Fields("train --target y --epochs 2 --hidden 4 --out m " + more)
	}
	refused := func(more, why string) {
		t.Helper()
		before := contentOf(t, "m/weights.safetensors")
		o := basin(t, args(more)...)
		mustMention(t, o.stderr, why, "--force")
		if o.status != exitFailed || contentOf(t, "m/weights.safetensors") != before {
			t.Errorf("%s replaced the model", more)
		}
	}
	for _, hasHashes := range []bool{true, false} {
		mustRun(t, args("rows.csv --force")...)
		if !hasHashes {
			forget(t, "m")
		}
		refused("rows.csv --seed 3", "seed is 1 there and 3 here")
		refused("changed.csv", "its data")
		refused("rows.csv --from other", "round")
		mustRun(t, args("rows.csv")...)
	}
	mustRun(t, args("rows.csv --from ./m/")...)
	mustRemove(t, "m/train.json")
	refused("rows.csv", "no sound train.json")
	mustRun(t, args("rows.csv --force")...)
	mustRefuse(t, exitFailed, args("m/curve.csv --force"), "is an input")
}

func TestAFlippedBitOfAModelIsDamage(t *testing.T) {
	t.Chdir(t.TempDir())
	trainOn(t, "rows.csv", noiseRows(30, 1), "m", "")
	for _, name := range []string{"weights.safetensors", "seen.bin"} {
		for _, path := range matches(t, "m/[^.]*") { // as the shell copies, without the hidden files
			putFile(t, filepath.Join("copy", filepath.Base(path)), contentOf(t, path))
		}
		sound := contentOf(t, "m/"+name)
		for _, at := range []int{0, 20, len(sound) - 1} {
			flipped := []byte(sound)
			flipped[at] ^= 1
			putFile(t, "copy/"+name, string(flipped))
			mustRefuse(t, exitFailed, strings.Fields("predict copy rows.csv"), name+" is damaged")
			mustRefuse(t, exitFailed, strings.Fields("train rows.csv --from copy"), name+" is damaged")
		}
	}
	mustRemove(t, "copy/seen.bin")
	mustRun(t, "predict", "copy", "rows.csv")
}

// Models store these hashes, so a change would make their training rows pass for new ones.
func TestRowHashesKeepTheirBits(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "rows.csv", "x,kind,y\n0.1,a,p\n-0,b,q\n,a,q\n")
	mustRun(t, strings.Fields("train rows.csv --target y --gaps fill --test rows.csv --epochs 1 --out m")...)
	var got []string
	for word := range slices.Chunk([]byte(contentOf(t, "m/seen.bin")), 8) {
		got = append(got, strconv.FormatUint(binary.LittleEndian.Uint64(word), 16))
	}
	if want := strings.Fields("1f8d8708d6f293df 429248abda8bc087 718bbeb774f2c66e"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
