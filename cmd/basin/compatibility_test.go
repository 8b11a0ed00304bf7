package main

import (
	"fmt"
	"strings"
	"testing"
)

// planned returns the number of points of each experiment that a run would make, and its notes. It does no work.
func planned(t *testing.T, c runCommand) (points map[string]int, notes string) {
	t.Helper()
	experiments, all, err := c.prepare(t.Context(), nil)
	if err != nil {
		t.Fatalf("%v with %.80q: %v", c.Experiments, c.Set, err)
	}
	points = map[string]int{}
	for _, e := range experiments {
		points[e.Manifest.Name] = len(e.Manifest.Varied)
	}
	return points, strings.Join(all, "\n")
}

func sweepOf(key string, count int) string {
	values := make([]string, count)
	for i := range values {
		values[i] = fmt.Sprint(i + 1)
	}
	return "sweep." + key + "=[" + strings.Join(values, ",") + "]"
}

func TestWhatABuiltinHasGainedRefusesNoSettings(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		set, note string
		points    int
	}{
		{"covariance=matched", "its own variance has no effect", 8},
		{"rule=sgld covariance=isotropic", "leaving out sharpness and the last 3 cases", 5},
		{"replicas=400000", "the limit is 2000000", 5},
		{sweepOf("seed", 126), "1000 points", 630},
	} {
		points, notes := planned(t, runCommand{Experiments: []string{"optimizers"}, Set: strings.Fields(c.set)})
		if mustMention(t, notes, c.note); points["optimizers"] != c.points {
			t.Errorf("%.40s makes %d points, want %d", c.set, points["optimizers"], c.points)
		}
	}
}

func TestAddedBuiltinsDoNotStopARunOfAll(t *testing.T) {
	t.Chdir(t.TempDir())
	putPopulation(t, 30)
	// On a data file, box has 11 points and no other experiment more than 10.
	var data dataFlags
	data.Data, data.Reading.Target = "rows.csv", "y"
	points, notes := planned(t, runCommand{Set: []string{"tbar=[0]", "delta=[1]", "replicas=1", sweepOf("seed", 91)}, dataFlags: data})
	if mustMention(t, notes, "skipping box: the sweep"); points["stagnation"] != 91 {
		t.Errorf("got %v", points)
	}

	putFile(t, "width.toml", "replicas = 1\nsteps = 2\nn = 4\npoints = 16\n")
	mustRun(t, "run", "width.toml")
	points, notes = planned(t, runCommand{Force: true})
	if mustMention(t, notes, "skipping width"); points["width"] != 0 || points["box"] == 0 {
		t.Errorf("got %v", points)
	}
}

func TestOneSetIsEnoughForEachWayToTrain(t *testing.T) {
	t.Chdir(t.TempDir())
	for set, note := range map[string]string{
		"optimizer=adam": "", "weight_decay=0.1": "", "tail=3": "", "bias=true": "", "init_scale=2": "", "inputs=gaussian": "", "warmup=5": "", "decay=cosine": "",
		"momentum=0.9": `optimizer = "momentum"`, "beta1=0.5": `"adam"`, "sweep.beta2=[0.5,0.9]": `"adam"`, "adam_epsilon=0.1": `"adam"`,
		"sampling=reshuffle": `rule = "minibatch"`,
	} {
		_, notes := planned(t, runCommand{Experiments: []string{"stagnation"}, Set: []string{set}})
		mustMention(t, notes, note)
	}
	_, notes := planned(t, runCommand{Experiments: []string{"larger", "wells", "drift", "schedule"}, Set: []string{"decay=cosine"}})
	mustMention(t, notes, "larger: its own tau has no effect", "drift: its own gamma has no effect")

	// A file is still answerable for what it never read, and for a sweep that would show nothing.
	for _, text := range []string{"beta = 3", "sweep.tau = [1, 2]"} {
		putFile(t, "mine.toml", text)
		mustRefuse(t, exitUsage, strings.Fields("run mine.toml --set decay=cosine"), "does not apply here")
	}
}

const twoCases = "replicas = 2\nsteps = 5\npoints = 16\n[[case]]\nname = 'a'\n%s[[case]]\nname = 'b'\nsweep.m = [4, 8]\nsweep.n = [4, 8]\n"

func TestAStoredOrderOfSweepsIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	// The first release read the second of these files as the first.
	putFile(t, "order.toml", fmt.Sprintf(twoCases, "sweep.m = [1, 2]\nsweep.n = [3, 5]\n"))
	mustRun(t, "run", "order.toml")
	mustRun(t, strings.Fields("run order.toml --set replicas=3 --out whole")...)
	putFile(t, "order.toml", fmt.Sprintf(twoCases, "sweep.n = [3, 5]\nsweep.m = [1, 2]\n"))
	more := strings.Fields("run order.toml --set replicas=3")
	mustMention(t, mustRun(t, more...).stderr, "keeping the order", "reusing 24 of 32")
	mustMatch(t, "results", "whole")
	if mustRun(t, append(more, "--force")...); !strings.HasPrefix(contentOf(t, "results/order/sweep.csv"), "case,n,m,") {
		t.Error("--force did not take the file's order")
	}
}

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
