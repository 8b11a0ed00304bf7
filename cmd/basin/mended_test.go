package main

import (
	"strings"
	"testing"
)

const outdatedWarning = "An older basin made 20 of the records"

func inCopyOfRunWithWrongDistances(t *testing.T) {
	t.Helper()
	inCopyOf(t, "distances")
	mustRun(t, "run", "mixed.toml", "--out", "fresh")
}

func TestRecordsWithWrongDistancesStillOpen(t *testing.T) {
	inCopyOfRunWithWrongDistances(t)
	mustMention(t, mustRun(t, "merge", "shards", "--out", "merged").stderr, outdatedWarning)
	mustKeepTables(t, "merged/mixed", "results/mixed")
	mustRun(t, small("--out", "results")...)
	mustMention(t, contentOf(t, "results/report.html"), "close rows", outdatedWarning)

	// A merge copies them as what they are.
	mustMention(t, mustRun(t, "run", "mixed.toml", "--out", "merged").stderr, "computing 20 records again")
	mustMatch(t, "merged", "fresh")
}

func TestWrongDistancesAreComputedAgainOnce(t *testing.T) {
	inCopyOfRunWithWrongDistances(t)
	if contentOf(t, "results/mixed/reach_stay.csv") == contentOf(t, "fresh/mixed/reach_stay.csv") {
		t.Fatal("the stored run has no wrong distance")
	}
	again := strings.Fields("run mixed.toml --out results")
	mustMention(t, mustRun(t, again...).stderr, "computing 20 records again", "reusing 22 of 42")
	mustMatch(t, "results", "fresh")
	if o := mustRun(t, again...); !strings.Contains(o.stderr, "reusing 42 of 42") || strings.Contains(o.stderr, "older") {
		t.Errorf("the second run says: %s", o.stderr)
	}
}

func TestOldAndNewDistancesAreNeverMixed(t *testing.T) {
	inCopyOfRunWithWrongDistances(t)
	mustRun(t, strings.Fields("run mixed.toml --shard 0/2 --out shards")...)
	mustRefuse(t, exitFailed, strings.Fields("merge shards --out results"), "shard 1/2", "run it again")
	mustRun(t, strings.Fields("run mixed.toml --shard 1/2 --out shards")...)
	mustRun(t, strings.Fields("merge shards --out results")...)
	mustMatch(t, "results", "fresh")
}

func TestANewSplitDoesNotCopyWrongDistances(t *testing.T) {
	inCopyOfRunWithWrongDistances(t)
	mustMention(t, mustRun(t, strings.Fields("run mixed.toml --out shards")...).stderr, "reusing 22 of 42")
	mustMatch(t, "shards", "fresh")
}
