package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/result"
)

func TestMergedShardsAreASingleRun(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 40)
	putFile(t, "own.toml", "replicas = 20\nsteps = 30\nn = 8\nstarts = 2\ndescent_steps = 20\nsweep.m = [4, 8]\n[data]\nfile = 'rows.csv'\nflags = ['--target', 'y']\n")
	putFile(t, "plane.toml", "kind = 'landscape'\nreplicas = 1\nsteps = 10\nn = 8\npoints = 64\nresolution = 20\ndelta = 1\n")
	putFile(t, "flagship.toml", "replicas = 70\nsteps = 100\nn = 16\npoints = 64\nphases = true\n")
	run := strings.Fields("run own.toml plane.toml flagship.toml")
	mustRun(t, append(run, "--out", "single")...)
	for i, isa := range []string{"avx512", "generic", "avx2"} {
		shard := process(t, []string{"BASIN_ISA=" + isa}, append(run, "--shard", fmt.Sprintf("%d/3", i), "--threads", fmt.Sprint(i+1), "--out", isa)...)
		if out, err := shard.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	if err := os.Remove("rows.csv"); err != nil { // merging needs the records alone
		t.Fatal(err)
	}
	mustRun(t, "merge", "generic", "avx2", "avx512", "--out", "joined")
	mustMatch(t, "joined", "single")
	if contentOf(t, "joined/report.html") != contentOf(t, "single/report.html") {
		t.Error("the reports differ")
	}
	mustMention(t, mustRun(t, "run", "flagship.toml", "--set", "replicas=80", "--out", "joined").stderr, "reusing 71 of 81")
}

func TestShardsCanShareAFolderAndOutnumberTheUnits(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small("--out", "single")...)
	for i := range 6 {
		mustRun(t, small("--shard", fmt.Sprintf("%d/6", i))...)
	}
	for range 2 {
		mustRun(t, "merge", "results", "--out", "results")
		mustMatch(t, "results", "single")
	}
}

func TestMergeNamesWhatIsWrong(t *testing.T) {
	t.Chdir(t.TempDir())
	for out, flags := range map[string]string{
		"a": "--shard 0/3", "b": "--shard 1/3", "c": "--shard 2/3", "again": "--shard 1/3", "halves": "--shard 1/2",
		"seeded": "--shard 2/3 --seed 9", "more": "--shard 2/3 --set replicas=50", "cut": "--shard 2/3", "bare": "--shard 2/3",
	} {
		mustRun(t, small(append(strings.Fields(flags), "--out", out)...)...)
	}
	putFile(t, recordFiles("cut/stagnation/shard-2-of-3")[0], "basinrec")
	if err := os.Remove(recordFiles("bare/stagnation/shard-2-of-3")[0]); err != nil {
		t.Fatal(err)
	}
	for dirs, want := range map[string]string{
		"b":           "missing shard 0/3, 2/3",
		"a b c again": "shard 1/3 is repeated",
		"a b b c":     "shard 1/3 is repeated",
		"a halves":    "split 3 ways there and 2 here",
		"a b seeded":  "seed is 1 there and 9 here",
		"a b more":    "replicas is 40 there and 50 here",
		"a b cut":     "has the damaged file",
		"a b bare":    "is unfinished",
	} {
		mustRefuse(t, exitFailed, strings.Fields("merge --out joined "+dirs), want)
	}
}

func TestShardFollowsTheJobArray(t *testing.T) {
	for array, want := range map[string]*result.Shard{
		"0 4 0 3 1":     {Index: 0, Count: 4},
		"4 4 1 4 1":     {Index: 3, Count: 4},
		"20 3 10 30 10": {Index: 1, Count: 3},
		"4 4 0 6 1":     {Index: 2, Count: 4}, // --array=0,2,4,6
		"5 4 0 6 1":     nil,                  // --array=0,1,5,6
		"0 3 0 5 1":     nil,
		"x x x x x":     nil,
	} {
		for i, suffix := range []string{"ID", "COUNT", "MIN", "MAX", "STEP"} {
			t.Setenv("SLURM_ARRAY_TASK_"+suffix, strings.Fields(array)[i])
		}
		got, err := parseShard("auto")
		if (want == nil) != (err != nil) || want != nil && *got != *want {
			t.Errorf("array %s gave %v, %v; want %v", array, got, err, want)
		}
	}
}

func TestAnArrayOfRepeatedTasksIsRefused(t *testing.T) {
	inTinyFolder(t)
	asTask := func(array string) []string {
		for i, suffix := range []string{"ID", "COUNT", "MIN", "MAX"} {
			t.Setenv("SLURM_ARRAY_TASK_"+suffix, strings.Fields(array)[i])
		}
		return tinyWells("--shard", "auto")
	}
	mustRefuse(t, exitUsage, asTask("3 1 3 3"), "task 3", "--shard I/N")
	mustRun(t, asTask("1 4 0 3")...)
	for _, array := range []string{"0 1 0 0", "3 2 2 3"} {
		mustRefuse(t, exitFailed, asTask(array), "shard-1-of-4", "--shard I/N")
	}
	mustRun(t, asTask("2 4 0 3")...)
	mustRun(t, append(asTask("0 2 0 1"), "--force")...)
}

func TestARunCanBeSplitAnew(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small("--out", "single")...)
	mustRun(t, small("--shard", "0/3")...)
	mustRun(t, small("--shard", "0/3", "--seed", "2", "--out", "other")...)
	for _, out := range []string{"results", "other"} {
		mustMention(t, mustRun(t, small("--shard", "0/2", "--force", "--out", out)...).stderr, map[string]string{"results": "reusing 16 of 24"}[out])
		mustRun(t, small("--shard", "1/2", "--force", "--out", out)...)
	}
	mustRun(t, "merge", "results", "--force", "--out", "results")
	mustMatch(t, "results", "single")
	mustRefuse(t, exitFailed, strings.Fields("merge other --force --out other"), "shard-0-of-3", "seed is 1 there and 2 here", "remove its folder")
}

func TestShardsAndWholeRunsExtendEachOther(t *testing.T) {
	t.Chdir(t.TempDir())
	sized := func(replicas int, more ...string) []string {
		return small(append(more, "--set", fmt.Sprint("replicas=", replicas))...)
	}
	mustHave := func(dir string, replicas int) {
		t.Helper()
		mustRun(t, sized(replicas, "--out", fmt.Sprint("single", replicas))...)
		mustMatch(t, dir, fmt.Sprint("single", replicas))
	}
	mustRun(t, small("--shard", "0/2")...)
	mustRun(t, small("--shard", "1/2")...)
	mustMention(t, mustRun(t, sized(70)...).stderr, "reusing 41 of 71")
	for _, out := range []string{"elsewhere", "results"} {
		mustRun(t, "merge", "results", "--out", out)
		mustHave(out, 70)
	}

	mustMention(t, mustRun(t, sized(100, "--shard", "0/3")...).stderr, "reusing 32 of 36")
	mustRefuse(t, exitFailed, strings.Fields("merge results --out smaller"), "missing shard 1/3, 2/3")
	mustMention(t, mustRun(t, sized(100, "--shard", "1/3")...).stderr, "reusing 22 of 32")
	mustMention(t, mustRun(t, sized(100, "--shard", "2/3")...).stderr, "reusing 17 of 33")
	// Each shard has its own copy of what it reused.
	for _, stale := range []string{"records", "shard-0-of-2", "shard-1-of-2"} {
		mustRemove(t, "results/stagnation/"+stale)
	}
	mustRun(t, "merge", "results", "--out", "results")
	mustHave("results", 100)
}
