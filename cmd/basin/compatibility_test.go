package main

import (
	"fmt"
	"strings"
	"testing"
)

// planned returns the notes of a run. It does no work.
func planned(t *testing.T, c runCommand) string {
	t.Helper()
	_, notes, err := c.prepare(t.Context(), nil)
	if err != nil {
		t.Fatalf("%v with %.80q: %v", c.Experiments, c.Set, err)
	}
	return strings.Join(notes, "\n")
}

func TestOneSetIsEnoughForEachWayToTrain(t *testing.T) {
	t.Chdir(t.TempDir())
	for set, note := range map[string]string{
		"optimizer=adam": "", "weight_decay=0.1": "", "tail=3": "", "bias=true": "", "init_scale=2": "", "inputs=gaussian": "", "warmup=5": "", "decay=cosine": "",
		"momentum=0.9": `optimizer = "momentum"`, "beta1=0.5": `"adam"`, "sweep.beta2=[0.5,0.9]": `"adam"`, "adam_epsilon=0.1": `"adam"`,
		"sampling=reshuffle": `rule = "minibatch"`,
	} {
		notes := planned(t, runCommand{Experiments: []string{"stagnation"}, Set: []string{set}})
		mustMention(t, notes, note)
	}
	notes := planned(t, runCommand{Experiments: []string{"larger", "wells", "drift", "schedule"}, Set: []string{"decay=cosine"}})
	mustMention(t, notes, "larger: its own tau has no effect", "drift: its own gamma has no effect")

	// A file is still answerable for what it never read, and for a sweep that would show nothing.
	for _, text := range []string{"beta = 3", "sweep.tau = [1, 2]"} {
		putFile(t, "mine.toml", text)
		mustRefuse(t, exitUsage, strings.Fields("run mine.toml --set decay=cosine"), "does not apply here")
	}
}

const twoCases = "replicas = 2\nsteps = 5\npoints = 16\n[[case]]\nname = 'a'\n%s[[case]]\nname = 'b'\nsweep.m = [4, 8]\nsweep.n = [4, 8]\n"

func TestMergeTakesPartsFromBeforeCasesWereAdded(t *testing.T) {
	t.Chdir(t.TempDir())
	text := fmt.Sprintf(twoCases, "")
	shards := func(names ...string) {
		for _, shard := range names {
			mustRun(t, "run", "grown.toml", "--shard", shard, "--out", "parts")
		}
	}
	merge := strings.Fields("merge parts --out parts")
	putFile(t, "grown.toml", text)
	shards("0/2", "1/2")
	putFile(t, "grown.toml", text+"[[case]]\nname = 'c'\neta = 0.5\n")
	mustRun(t, "run", "grown.toml", "--out", "whole")
	shards("0/2")
	mustRefuse(t, exitFailed, merge, "6 points there and 5 here")
	shards("0/3", "1/3", "2/3")
	mustRun(t, merge...)
	mustMatch(t, "parts", "whole")
}
