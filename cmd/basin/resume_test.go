package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/store"
)

func TestRaisingReplicasReusesThoseDone(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small()...)
	mustMention(t, mustRun(t, small("--set", "replicas=70")...).stderr, "reusing 41 of 71 records")
	mustRun(t, small("--set", "replicas=70", "--out", "unbroken")...)
	mustMatch(t, "results", "unbroken")
}

func TestOtherResultsAreNeverOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	mustRun(t, small()...)
	mustRefuse(t, exitFailed, small("--set", "m=64"), "m is 256 there and 64 here", "--force")
	mustRefuse(t, exitFailed, small("--seed", "2"), "seed is 1 there and 2 here")
	mustRefuse(t, exitFailed, small("--set", "replicas=20"), "replicas is 40 there and 20 here")
	mustRefuse(t, exitFailed, small("--set", "sweep.m=[1,2]"), "m is 256 there and 1 here")
	onData := strings.Fields("run stagnation --data rows.csv --target y --quick --set n=8 --set steps=5 --set starts=1 --out")
	mustRefuse(t, exitFailed, append(onData, "results"), "the teacher there and rows.csv")

	mustRun(t, append(onData, "data")...)
	putPopulation(t, 31)
	mustRefuse(t, exitFailed, append(onData, "data"), "the data are")
}

func TestForceReplacesOnlyWhatBasinWrote(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small()...)
	own := []string{"results/notes.txt", "results/stagnation/notes.txt", "results/stagnation/records/mine.rec"}
	for _, path := range own {
		putFile(t, path, "mine")
	}
	other := []string{"--set", "sweep.m=[16,64]"}
	mustRun(t, small(append(other, "--force")...)...)
	mustRun(t, small(append(other, "--out", "fresh")...)...)
	mustMatch(t, "results", "fresh")
	for _, path := range own {
		mustMention(t, contentOf(t, path), "mine")
	}

	putFile(t, "theirs/report.html", "mine")
	mustRefuse(t, exitFailed, small("--out", "theirs", "--force"), "report.html was not written by basin")
	putFile(t, "tables/stagnation/probability.csv", "mine")
	for range 2 {
		mustMention(t, basin(t, small("--out", "tables", "--force")...).stderr, "probability.csv was not written by basin")
	}
	mustMention(t, contentOf(t, "tables/stagnation/probability.csv"), "mine")
}

func TestDamagedRecordsAreRedone(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small("--out", "sound")...)
	mustRun(t, small()...)
	damages := map[string]func(string) string{
		"cut":     func(s string) string { return s[:len(s)/2] },
		"emptied": func(string) string { return "" },
		"flipped": func(s string) string { b := []byte(s); b[len(b)/2] ^= 1; return string(b) },
	}
	for name, damage := range damages {
		for _, path := range []string{recordFiles("results/stagnation")[0], "results/stagnation/run.json"} {
			putFile(t, path, damage(contentOf(t, path)))
			o := mustRun(t, small()...)
			if mustMatch(t, "results", "sound"); filepath.Ext(path) == ".rec" && !strings.Contains(o.stderr, "damaged") {
				t.Errorf("a %s record file went unmentioned: %s", name, o.stderr)
			}
		}
	}
	if kept := matches(t, "results/stagnation/run.json.old*"); len(kept) != 2 {
		t.Errorf("a damaged run.json may be an edited one, and these were kept: %v", kept)
	}
	// The records say whose they are, even when run.json no longer can.
	putFile(t, "results/stagnation/run.json", "")
	mustRefuse(t, exitFailed, small("--seed", "2"), "other settings")
}

func TestNewerFormatIsRefusedByName(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small()...)
	putFile(t, "results/stagnation/run.json", `{"format": 99, "seed": "of a new kind"}`)
	mustRefuse(t, exitFailed, small("--force"), "run.json has format 99")
	mustRefuse(t, exitFailed, []string{"merge", "results", "--out", "joined"}, "format 99")
}

func TestFolderInUseIsLeftAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	held, err := store.Open("results/stagnation")
	if err != nil {
		t.Fatal(err)
	}
	mustRefuse(t, exitFailed, small(), "in use")
	held.Close()
	mustRun(t, small()...)
}

func TestReportNamesAnUnfinishedRun(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small()...)
	if err := os.Remove(recordFiles("results/stagnation")[0]); err != nil {
		t.Fatal(err)
	}
	mustMention(t, mustRun(t, "run", "wells", "--set", "steps=5", "--set", "replicas=4").stderr, "no results for stagnation")
	mustMention(t, contentOf(t, "results/report.html"), "records are missing", "basin run stagnation")
}

func TestCasesAndSweptValuesCanBeAddedAnywhere(t *testing.T) {
	t.Chdir(t.TempDir())
	const shared = "replicas = 40\nsteps = 50\nn = 16\npoints = 64\n"
	const before = shared + "[[case]]\nname = 'a'\nsweep.m = [4, 16]\nsweep.eta = [0.5]\n"
	const after = shared + "[[case]]\nname = 'b'\n[[case]]\nname = 'c'\nsweep.eta = [0.5]\nsweep.m = [16, 8, 4]\n"
	run := func(more ...string) outcome { return mustRun(t, append([]string{"run", "mine.toml"}, more...)...) }
	shards := []string{"0/3", "1/3", "2/3"}
	putFile(t, "mine.toml", before)
	run()
	for _, shard := range shards {
		run("--shard", shard, "--out", "split")
	}

	putFile(t, "mine.toml", after)
	run("--out", "unbroken")
	mustMention(t, run().stderr, "reusing 82 of 164 records")
	mustMatch(t, "results", "unbroken")
	reused := 0
	for _, shard := range shards {
		var count int
		_, _ = fmt.Sscanf(run("--shard", shard, "--out", "split").stderr, "basin: mine: reusing %d", &count)
		reused += count
	}
	if reused != 82 {
		t.Errorf("the shards reused %d records", reused)
	}
	mustRun(t, "merge", "split", "--out", "split")
	mustMatch(t, "split", "unbroken")

	putFile(t, "mine.toml", before)
	mustRefuse(t, exitFailed, []string{"run", "mine.toml"}, `the point "b" is only there`)
	mustReuseAll(t, run("--force"))
}

func TestPointsThatAreTheSameAreComputedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "twins.toml", "steps = 5\npoints = 16\n[[case]]\nname = 'a'\nreplicas = 3\n[[case]]\nname = 'b'\nreplicas = 5\n")
	mustRun(t, "run", "twins.toml")
	mustMention(t, mustRun(t, "run", "twins.toml").stderr, "reusing 6 of 6")
	mustMention(t, contentOf(t, "results/twins/replicas.csv"), "a,3,", "b,5,")
}
