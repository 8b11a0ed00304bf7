package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

// eachWriter runs a test on each command that writes a set of files, once it has written them.
// again is a command line that gives them other contents.
func eachWriter(t *testing.T, test func(t *testing.T, again []string, files []string)) {
	runFiles := []string{"out/report.html", "out/wells/wells.csv", "out/wells/verdicts.csv"}
	for name, c := range map[string]struct {
		first, again, files []string
	}{
		"run":   {tinyWells("--out", "out"), tinyWells("--set", "replicas=90", "--out", "out"), runFiles},
		"merge": {tinyWells("--out", "out"), strings.Fields("merge shards --force --out out"), runFiles},
		"export": {
			strings.Fields("export shards/wells/shard-0-of-1 --out out"),
			strings.Fields("export shards/wells/shard-0-of-1 --replicas 1 --out out"),
			[]string{"out/outcomes.csv", "out/arrays.npz"},
		},
		"train": {
			tinyTraining("--out", "out"), tinyTraining("--seed", "2", "--force", "--out", "out"),
			[]string{"out/weights.safetensors", "out/split.csv", "out/curve.csv", "out/curve.svg", "out/train.json"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inTinyFolder(t)
			mustRun(t, tinyWells("--seed", "2", "--shard", "0/1", "--out", "shards")...)
			mustRun(t, c.first...)
			test(t, c.again, c.files)
		})
	}
}

func TestAnEditStopsTheCommandBeforeItsWork(t *testing.T) {
	eachWriter(t, func(t *testing.T, again, files []string) {
		for _, path := range files {
			written := contentOf(t, path)
			for _, edited := range []string{written + "\n", written[:len(written)-1]} {
				putFile(t, path, edited)
				mustRefuse(t, exitFailed, again, filepath.FromSlash(path), "has changed")
			}
			putFile(t, path, written)
		}
		mustRun(t, again...)
		for path := range snapshot(t, "out") {
			if strings.HasSuffix(path, ".old") {
				t.Errorf("%s was kept, though basin wrote it", path)
			}
		}
	})
}

func TestAFolderWithoutHashesGoesOnAndKeepsItsEdits(t *testing.T) {
	eachWriter(t, func(t *testing.T, again, files []string) {
		for path := range snapshot(t, "out") {
			if strings.HasPrefix(filepath.Base(path), ".basin-") {
				mustRemove(t, filepath.Join("out", path))
			}
		}
		edited := map[string]string{}
		for _, path := range files {
			edited[path] = contentOf(t, path) + "\n"
			putFile(t, path, edited[path])
		}
		o := mustRun(t, again...)
		for path, content := range edited {
			if mustMention(t, o.stderr, filepath.Base(path)+".old"); contentOf(t, path+".old") != content {
				t.Errorf("the edit of %s is lost", path)
			}
		}
		before := snapshot(t, "out")
		if mustRun(t, again...); !maps.Equal(snapshot(t, "out"), before) {
			t.Error("a second time changed the folder")
		}
	})
}

func TestAReplacedFileKeepsItsModeAndLink(t *testing.T) {
	eachWriter(t, func(t *testing.T, again, files []string) {
		link, old := files[1], contentOf(t, files[1])
		putFile(t, "moved", old)
		mustRemove(t, link)
		if target, _ := filepath.Abs("moved"); os.Symlink(target, link) != nil {
			t.Skip("no symbolic links")
		}
		modes := func() map[string]os.FileMode {
			found := map[string]os.FileMode{}
			for _, path := range append(files, "moved") {
				info, err := os.Lstat(path)
				if err != nil {
					t.Fatal(err)
				}
				found[path] = info.Mode()
			}
			return found
		}
		for _, path := range files {
			if err := os.Chmod(path, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		before := modes()
		if mustRun(t, again...); !maps.Equal(modes(), before) || contentOf(t, "moved") == old {
			t.Errorf("the modes were %v, and are %v; or the link's target was not replaced", before, modes())
		}
	})
}

func TestAnInputIsNeverReplaced(t *testing.T) {
	inTinyFolder(t)
	mustRun(t, strings.Fields("train plots.csv --target height --ignore band --epochs 1 --out m")...)
	mustRun(t, "predict", "m", "plots.csv", "--out", "p.csv")
	outs := []string{"p.csv", "./m/../p.csv"}
	if os.Symlink("p.csv", "soft") == nil && os.Link("p.csv", "hard") == nil {
		outs = append(outs, "soft", "hard")
		mustRun(t, strings.Fields("train plots.csv --from m --epochs 1 --out linked")...)
		mustRemove(t, "linked/weights.safetensors")
		if err := os.Symlink("../m/weights.safetensors", "linked/weights.safetensors"); err != nil {
			t.Fatal(err)
		}
		mustRefuse(t, exitFailed, strings.Fields("train plots.csv --from m --force --out linked"), "is an input")
	}
	for _, out := range outs {
		mustRefuse(t, exitFailed, strings.Fields("predict m plots.csv --labels p.csv --out "+out), "is an input")
		mustRefuse(t, exitFailed, strings.Fields("predict m p.csv --out "+out), "is an input")
	}
	mustRefuse(t, exitFailed, strings.Fields("predict m plots.csv --out m/train.json"), "is an input")

	run := func(data, out string) []string {
		return strings.Fields("run stagnation --quick --set n=8 --set steps=5 --set starts=1 --force --data " +
			data + " --out " + out)
	}
	mustRun(t, small("--out", "r")...)
	mustRefuse(t, exitFailed, run("r/stagnation/probability.csv --target delta", "r"), "probability.csv is an input")
	mustRun(t, "export", "r/stagnation", "--out", "e")
	mustRun(t, run("e/outcomes.csv --target risk --ignore 10-27", "r2")...)
	mustRefuse(t, exitFailed, strings.Fields("export r2/stagnation --out e"), "outcomes.csv is an input")
}

func TestPredictReplacesOnlyItsOwnPredictions(t *testing.T) {
	inTinyFolder(t)
	mustRun(t, strings.Fields("train plots.csv --target height --ignore band --epochs 1 --out m")...)
	putPlots(t, "other.csv", 9, 2)
	predict := func(data string) []string { return []string{"predict", "m", data, "--out", "p.csv"} }
	mustRun(t, predict("plots.csv")...)
	mustRun(t, predict("other.csv")...)
	good := contentOf(t, "p.csv")

	putFile(t, "bad.csv", "a,b,soil\n1,,clay\n,2,sand\n")
	for _, args := range [][]string{predict("bad.csv"), {"predict", "m", "bad.csv"}} {
		if o := basin(t, args...); o.status != exitFailed || contentOf(t, "p.csv") != good {
			t.Errorf("no row could be predicted, and yet: %+v", o)
		}
	}
	for _, mine := range []string{"prediction\n1\n2\n", "prediction,probability_of_rain\nwet,1\n", good + "3\n"} {
		putFile(t, "p.csv", mine)
		o := basin(t, predict("other.csv")...)
		if mustMention(t, o.stderr, "p.csv was not written"); o.status != exitFailed || contentOf(t, "p.csv") != mine {
			t.Errorf("%q was replaced: %+v", mine, o)
		}
	}
}

func TestRunsWithoutLocksDoNotHarmEachOther(t *testing.T) {
	inTinyFolder(t)
	for _, seed := range []string{"1", "2"} {
		mustRun(t, tinyWells("--seed", seed, "--out", "alone"+seed)...)
	}
	noLocks := func(op, _ string) error {
		if op == "lock" {
			return syscall.Errno(524)
		}
		return nil
	}
	for _, seeds := range [][2]string{{"1", "1"}, {"1", "1"}, {"1", "2"}, {"1", "2"}} {
		mustRemove(t, "both")
		var outcomes [2]outcome
		withFault(noLocks, func() {
			var runs errgroup.Group
			for i, seed := range seeds {
				runs.Go(func() error {
					outcomes[i] = basin(t, tinyWells("--seed", seed, "--out", "both")...)
					return nil
				})
			}
			_ = runs.Wait() // they return no errors
		})
		// Runs of other settings cannot share the folder, so one of them is refused.
		if failed := outcomes[0].status + outcomes[1].status; (failed == 1) == (seeds[0] == seeds[1]) || failed > 1 {
			t.Fatalf("the seeds %v gave %+v", seeds, outcomes)
		}
		winner := seeds[outcomes[0].status]
		mustMatch(t, "both", "alone"+winner)
		mustRun(t, tinyWells("--seed", winner, "--out", "both")...)
	}
}
