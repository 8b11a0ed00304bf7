package main

import (
	"strings"
	"testing"
)

func TestARunOnCopiesOfRowsKeepsItsBits(t *testing.T) {
	inCopyOf(t, "copies")
	arrays := func(run string) string {
		mustRun(t, "export", run+"/table", "--replicas", "0-2", "--out", run+"-arrays")
		return contentOf(t, run+"-arrays/arrays.npz")
	}
	more := strings.Fields("run table.toml --set replicas=5 --out")
	mustMention(t, mustRun(t, append(more, "results")...).stderr, "count_rows = false", "reusing 4 of 6")
	mustMention(t, contentOf(t, "results/table/run.json"), "--set count_rows=false")
	mustRun(t, append(more, "copied", "--set", "count_rows=false")...)
	mustMatch(t, "results", "copied")
	stored := contentOf(t, "exported/arrays.npz")
	if arrays("results") != stored {
		t.Error("the export of the stored run has changed")
	}

	mustRun(t, append(more, "counted")...)
	mustMention(t, contentOf(t, "counted/table/run.json"), `"count_rows": true`)
	if arrays("counted") == stored {
		t.Error("a new run has the rounding of copies")
	}
	for replica := range 3 {
		got, want := cell(t, "counted-arrays/outcomes.csv", replica, "train_risk"), cell(t, "exported/outcomes.csv", replica, "train_risk")
		if !(got > 0.9999*want && got < 1.0001*want) {
			t.Errorf("replica %d ends at a risk of %v with counts, and of %v with copies", replica, got, want)
		}
	}
	mustRefuse(t, exitFailed, append(more, "counted", "--set", "count_rows=false"), "count_rows is true there and false here")
}

func TestRowsAreCountedWhereThatIsLessWork(t *testing.T) {
	inCopyOf(t, "copies") // its table has 12 rows
	for settings, want := range map[string]bool{
		"n=11": false, "n=12": true, "gradient=population": false,
		"covariance=matched n=23": false, "covariance=matched n=24": true,
		"rule=minibatch m=23": false, "rule=minibatch m=24": true, "rule=sgld m=24 gradient=population": true,
	} {
		args := strings.Fields("run table.toml --out new --force --set " + strings.ReplaceAll(settings, " ", " --set "))
		mustRun(t, args...)
		if got := strings.Contains(contentOf(t, "new/table/run.json"), `"count_rows": true`); got != want {
			t.Errorf("%s: count_rows is %v", settings, got)
		}
	}
	mustRefuse(t, exitUsage, small("--set", "count_rows=true"), "count_rows", "--data")
}

func TestNoiseIsNotTakenFromExamplesThatHaveLostTheirs(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, setting := range []string{"rule=minibatch", "rule=sgld", "covariance=matched"} {
		args := small("--set", "gradient=population", "--set", setting, "--force")
		mustRefuse(t, exitUsage, args, "label noise", `"online"`)
		mustRun(t, append(args, "--set", "label_noise=0")...)
	}
}
