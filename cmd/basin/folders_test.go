package main

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/store"
)

func tinyWells(more ...string) []string {
	return append([]string{"run", "wells.toml"}, more...)
}

func tinyTraining(more ...string) []string {
	return trainPlots(append([]string{"--target", "band", "--epochs", "1"}, more...)...)
}

// inTinyFolder moves to a new folder with the inputs of tinyWells and tinyTraining.
func inTinyFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	putFile(t, "wells.toml", "kind = 'wells'\nreplicas = 70\nsteps = 5\n")
	putPlots(t, "plots.csv", 20, 1)
}

func mustRemove(t *testing.T, path string) {
	t.Helper()
	if err := os.RemoveAll(path); err != nil {
		t.Fatal(err)
	}
}

// withFault runs f while fault is asked about each change to the disk.
func withFault(fault func(op, path string) error, f func()) {
	var one sync.Mutex
	store.Fault = func(op, path string) error {
		one.Lock()
		defer one.Unlock()
		return fault(op, path)
	}
	defer func() { store.Fault = nil }()
	f()
}

// shown returns the files that a user sees directly in a folder, as basin finds them.
func shown(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for path := range snapshot(t, dir) {
		name := filepath.Base(path)
		if info, err := os.Stat(store.Locate(dir, name)); err == nil && !info.IsDir() && name[0] != '.' {
			files[name] = contentOf(t, store.Locate(dir, name))
		}
	}
	return files
}

func TestTheWritesOfEachCommandCanFail(t *testing.T) {
	if ranApart(t) {
		return
	}
	inTinyFolder(t)
	mustRun(t, tinyWells("--out", "run")...)
	mustRun(t, tinyWells("--seed", "2", "--shard", "0/1", "--out", "shards")...)
	mustRun(t, tinyTraining("--out", "train/wells")...)
	for _, c := range []struct {
		from string
		args []string
	}{
		{"run", tinyWells("--set", "replicas=140", "--out", "work")},
		{"run", strings.Fields("merge shards --force --out work")},
		{"train", tinyTraining("--seed", "2", "--force", "--out", "work/wells")},
	} {
		reset := func() {
			mustRemove(t, "work")
			if err := os.CopyFS("work", os.DirFS(c.from)); err != nil {
				t.Fatal(err)
			}
		}
		reset()
		before := shown(t, "work/wells")
		mustRun(t, c.args...)
		after := shown(t, "work/wells")
		for first, failed := 0, true; failed; first += 3 {
			// Package store tries both kinds of failure at each place. Here they take turns, at every third.
			n, isCrash := -1, first%2 == 0
			reset()
			var o outcome
			withFault(func(string, string) error {
				if n++; n == first || isCrash && n > first {
					return syscall.ENOSPC
				}
				return nil
			}, func() { o = basin(t, c.args...) })
			failed = n >= first
			left := shown(t, "work/wells")
			underWay := c.from == "run" && len(left) == 1 && strings.Contains(left["run.json"], `"files": null`)
			if !maps.Equal(left, after) && (o.status == exitDone || !maps.Equal(left, before) && !underWay) {
				t.Fatalf("%v, failing at %d, left %v: %+v", c.args, first, slices.Sorted(maps.Keys(left)), o)
			}
			if o.status != exitDone {
				mustMention(t, o.stderr, "cannot write work", "no space", "is kept")
			}
			if mustRun(t, c.args...); !maps.Equal(shown(t, "work/wells"), after) {
				t.Fatalf("%v, failing at %d, could not be finished", c.args, first)
			}
		}
	}
}

func TestFilesOfTheUsersAreNeverReplaced(t *testing.T) {
	inTinyFolder(t)
	mustRun(t, tinyWells("--shard", "0/1", "--out", "shards")...)
	for _, c := range []struct {
		earlier bool // whether the folder holds a run of basin's too
		path    string
	}{{false, "report.html"}, {true, "report.html"}, {false, "wells/run.json"}} {
		for _, content := range []string{"mine\n", "{\n  \"format\": 1,\n  \"version\": \"mine\"\n}\n"} {
			if mustRemove(t, "f"); c.earlier {
				mustRun(t, tinyWells("--out", "f")...)
			}
			putFile(t, "f/patients/records/1.txt", "mine")
			putFile(t, "f/wells/records/1.txt", "mine")
			putFile(t, "f/"+c.path, content)
			mustRefuse(t, exitFailed, tinyWells("--out", "f", "--force"), filepath.FromSlash(c.path), "was not written by basin")
			mustRefuse(t, exitFailed, strings.Fields("merge shards --out f --force"), filepath.FromSlash(c.path), "was not written by basin")
		}
	}
	mustRemove(t, "f/wells/run.json")
	putFile(t, "f/wells/wells.csv", "mine")
	mustMention(t, basin(t, tinyWells("--out", "f")...).stderr, "wells.csv was not written by basin")
	mustRemove(t, "f/wells/wells.csv")
	if o := mustRun(t, tinyWells("--out", "f")...); strings.Contains(o.stderr+contentOf(t, "f/report.html"), "patients") {
		t.Errorf("a folder was taken for a run by its name: %s", o.stderr)
	}

	mustRun(t, tinyTraining("--out", "model")...)
	for name, content := range shown(t, "model") {
		putFile(t, "model/"+name, "mine")
		mustRefuse(t, exitFailed, tinyTraining("--out", "model"), name, "was not written by basin")
		putFile(t, "model/"+name, "")
		if mustRun(t, tinyTraining("--out", "model", "--force")...); contentOf(t, "model/"+name) != content {
			t.Errorf("an empty %s was not repaired", name)
		}
	}
	putFile(t, "model/train.json", `{"train_format": 99}`)
	mustRefuse(t, exitFailed, tinyTraining("--out", "model"), "format 99")
}

func TestTrainingStopsAtOnceWhereItCannotSave(t *testing.T) {
	inTinyFolder(t)
	mustRun(t, tinyTraining("--out", "model")...)
	second := false
	stderr := cancelOn{"will replace", func() {
		second = true
		mustRefuse(t, exitFailed, tinyTraining("--out", "model"), "model is in use")
	}, new(strings.Builder)}
	if status := execute(t.Context(), tinyTraining("--out", "model"), io.Discard, stderr); status != exitDone || !second {
		t.Errorf("the first run has the status %d: %s", status, stderr.text)
	}
	// Permissions would not stop root.
	withFault(func(string, string) error { return syscall.EROFS }, func() {
		mustRefuse(t, exitFailed, tinyTraining("--out", "model"), "cannot write model", "read-only")
	})
}

func TestAnInterruptAtAnyWriteSaysHowToGoOn(t *testing.T) {
	inTinyFolder(t)
	mustRun(t, tinyWells("--shard", "0/1", "--out", "shards")...)
	mustRun(t, tinyWells("--out", "single")...)
	for _, args := range [][]string{strings.Fields("merge shards --out work"), tinyWells("--out", "work")} {
		for at, status := 0, exitFailed; status != exitDone; at += 7 {
			mustRemove(t, "work")
			ctx, cancel := context.WithCancel(t.Context())
			n := 0
			count := func(string, string) error {
				if n++; n > at {
					cancel()
				}
				return nil
			}
			_ = count("", "") // the first interrupt comes before any write
			var stderr strings.Builder
			withFault(count, func() { status = execute(ctx, args, io.Discard, &stderr) })
			if cancel(); status != exitDone {
				mustMention(t, stderr.String(), "interrupted", "saved", "resume with: "+commandLine(args))
			}
			mustRun(t, args...)
			mustMatch(t, "work", "single")
		}
	}
}
