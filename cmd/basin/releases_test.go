package main

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/store"
)

// eachRelease runs a test in a copy of what each release wrote. stored is the original.
func eachRelease(t *testing.T, test func(t *testing.T, stored string)) {
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) { test(t, inCopyOf(t, name)) })
	}
}

// mustKeepOutcomes checks that the table in the folder exported has every digit of a stored one.
// Only the spectral product has changed since, in its tenth digit.
func mustKeepOutcomes(t *testing.T, stored string) {
	t.Helper()
	got, want := rowsOfCSV(t, "exported/outcomes.csv"), rowsOfCSV(t, stored)
	for j, column := range want[0] {
		k := slices.Index(got[0], column)
		if k < 0 || len(got) != len(want) {
			t.Fatalf("the export lacks the column %s, or some rows", column)
		}
		for i, row := range want {
			if got[i][k] != row[j] && (column != "spectral_product" || !sameCell(got[i][k], row[j])) {
				t.Errorf("%s, row %d: %s is %s, and was %s", stored, i, column, got[i][k], row[j])
			}
		}
	}
}

const onTable = "run table.toml --data table.csv --target y"

func TestAReleasesRunsAreReadWithoutBeingRewritten(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored string) {
		before := snapshot(t, "results")
		mustRun(t, "merge", "results", "--out", "merged")
		for name, flags := range map[string]string{"table": "", "rules": "--point 1 --replicas 0-2"} {
			for _, dir := range []string{"results/", "merged/"} {
				mustRun(t, strings.Fields("export --out exported "+dir+name+" "+flags)...)
				mustKeepOutcomes(t, name+"-outcomes.csv")
			}
		}
		if o := mustRun(t, small("--out", "results")...); strings.Contains(o.stderr, "no results") {
			t.Errorf("the report lacks a run: %s", o.stderr)
		}
		after := snapshot(t, "results")
		maps.DeleteFunc(after, func(path, _ string) bool { return strings.HasPrefix(path, "stagnation") })
		for _, added := range []string{"report.html", ".basin-report", ".lock"} {
			delete(after, added)
		}
		if !maps.Equal(before, after) {
			t.Error("a folder that was only read has changed")
		}
		for _, name := range []string{"rules", "bounds", "table"} {
			mustKeepTables(t, filepath.Join("merged", name), filepath.Join(stored, "results", name))
		}
	})
}

func TestAReleasesShardMergesWithNewOnes(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored string) {
		for _, shard := range []string{"0/3", "2/3"} {
			mustRun(t, "run", "rules.toml", "bounds.toml", "--shard", shard, "--out", "elsewhere")
		}
		mustRun(t, "merge", "shards", "elsewhere", "--out", "merged")
		for _, name := range []string{"rules", "bounds"} {
			mustKeepTables(t, filepath.Join("merged", name), filepath.Join(stored, "results", name))
		}
	})
}

func TestAReleasesRunIsExtendedAnywhere(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored string) {
		more := strings.Fields("run bounds.toml --set sweep.n=[2,8,6,4] --out")
		want := map[string]string{"first": "reusing 42 of 84", "second": "reusing 82 of 164"}[filepath.Base(stored)]
		mustMention(t, mustRun(t, append(more, "results")...).stderr, want)
		mustRun(t, append(more, "fresh")...)
		mustMatch(t, "results/bounds", "fresh/bounds")
	})
}

func TestATableThatIsNowReadOtherwiseGoesOn(t *testing.T) {
	const flags = "--gaps drop --any-case 3 --numeric 1 --numeric 4"
	eachRelease(t, func(t *testing.T, _ string) {
		// The first run finds the flags, and the second has the schema.
		for _, c := range [][2]string{{"replicas=4", "reusing 4 of 5"}, {"replicas=5", "reusing 5 of 6"}} {
			o := mustRun(t, strings.Fields(onTable+" --out results --set "+c[0])...)
			mustMention(t, o.stderr, "going on with "+flags, c[1])
		}
		mustMention(t, contentOf(t, "results/table/run.json"), flags, `"format": 2`, `"schema"`)
		mustRun(t, strings.Fields(onTable+" --out fresh --set replicas=5 --set count_rows=false "+flags)...)
		mustMatch(t, "results/table", "fresh/table")
		mustRun(t, strings.Fields("export results/table --replicas 0-2 --out exported")...)
		mustKeepOutcomes(t, "table-outcomes.csv")
		mustRefuse(t, exitFailed, strings.Fields(onTable+" --out results --ignore size"), "the data are")
	})
}

func TestATableThatNoFlagsCanReadAsBeforeIsRefused(t *testing.T) {
	inCopyOf(t, "first")
	putFile(t, "table.csv", contentOf(t, "table.csv")+"1,2,cd,1D1,3\n")
	for _, line := range []string{onTable + " --out results", "export results/table --out exported"} {
		mustRefuse(t, exitFailed, strings.Fields(line), "a rule for which there is no flag")
	}
}

func TestAReleasesModelPredictsTheSameBytesAndGoesOn(t *testing.T) {
	eachRelease(t, func(t *testing.T, _ string) {
		if got := mustRun(t, "predict", "trained", "table.csv").stdout; got != contentOf(t, "predicted.csv") {
			t.Errorf("the predictions are now\n%s", got)
		}
		mustRun(t, strings.Fields("train table.csv --from trained --epochs 1 --out more")...)
		mustBeNear(t, "the loss", cell(t, "more/curve.csv", 0, "test_loss"),
			cell(t, "trained/curve.csv", 2, "test_loss"), 1e-5)
		mustMention(t, mustRun(t, "predict", "more", "table.csv").stderr, "predicted 16 of 40")
	})
}

// From some change to the disk on, none happens: to the folder, that is a kill.
func TestAMigrationThatIsKilledLosesNothing(t *testing.T) {
	if ranApart(t) {
		return
	}
	more := strings.Fields("run bounds.toml --set sweep.n=[8,4] --out results")
	for last, isDone := 0, false; !isDone; last++ {
		stored, changes := inCopyOf(t, "second"), 0
		mustRemove(t, "results/rules")
		mustRemove(t, "results/table")
		withFault(func(string, string) error {
			if changes++; changes > last {
				return errors.New("killed")
			}
			return nil
		}, func() { basin(t, more...) })
		isDone = strings.Contains(contentOf(t, store.Locate("results/bounds", "run.json")), `"format": 2`)

		mustReuseAll(t, mustRun(t, "run", "bounds.toml", "--out", "results"))
		mustKeepTables(t, "results/bounds", filepath.Join(stored, "results", "bounds"))
		isOld := func(path string) bool { return contentOf(t, path)[len("basinrec")] == 1 }
		if slices.ContainsFunc(recordFiles("results/bounds"), isOld) {
			t.Errorf("after a kill at change %d, a file of format 1 is left", last)
		}
	}
}

func TestRecordsOfFormat1OpenWithoutTheirManifest(t *testing.T) {
	inCopyOf(t, "second")
	mustRemove(t, "results/rules/run.json")
	mustMention(t, basin(t, strings.Fields("run rules.toml --seed 2 --out results")...).stderr, "other settings")
	mustReuseAll(t, mustRun(t, "run", "rules.toml", "--out", "results"))
}
