//go:build unix

package main

import (
	"io"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// longRun takes about a second, in which it saves several times.
var longRun = strings.Fields("run stagnation --set replicas=1200 --set steps=2000 --threads 1")

func started(t *testing.T, cmd *exec.Cmd) *strings.Builder {
	t.Helper()
	stderr := new(strings.Builder)
	cmd.Stderr = stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return stderr
}

func TestKilledRunsResumeToTheSameBytes(t *testing.T) {
	if ranApart(t) {
		return
	}
	t.Chdir(t.TempDir())
	begun := time.Now()
	mustRun(t, append(longRun, "--out", "unbroken")...)
	whole := time.Since(begun)

	random := rand.New(rand.NewPCG(8, 1))
	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGINT}
	for attempt := range 12 {
		cmd := process(t, nil, longRun...)
		stderr := started(t, cmd)
		time.Sleep(time.Duration(random.Float64() * float64(whole) / 3))
		_ = cmd.Process.Signal(signals[attempt%len(signals)]) // it may have finished
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() > 0 && !strings.Contains(stderr.String(), "resume with: basin run stagnation") {
			t.Fatalf("attempt %d failed for another reason than its signal: %s", attempt, stderr)
		}
	}
	mustRun(t, longRun...)
	mustMatch(t, "results", "unbroken")
}

func TestInterruptSavesAndSaysHowToResume(t *testing.T) {
	if ranApart(t) {
		return
	}
	t.Chdir(t.TempDir())
	args := slices.Concat(longRun, []string{"--set", "replicas=1000000"})
	for _, want := range []string{"resume with: " + commandLine(args), "reusing"} {
		before := len(recordFiles("results/stagnation"))
		cmd := process(t, nil, args...)
		stderr := started(t, cmd)
		for deadline := time.Now().Add(time.Minute); len(recordFiles("results/stagnation")) == before && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
			t.Fatal(err, stderr)
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailed {
			t.Errorf("the interrupted run ended with %v", cmd.ProcessState)
		}
		mustMention(t, stderr.String(), want)
	}
}

// A limit on the size of files stands in for a full disk.
func TestFailedWritesLoseNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, small("--out", "unbroken")...)
	for _, blocks := range []string{"0", "16", "200"} {
		direct := process(t, nil, small()...)
		limited := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -f ` + blocks + `; exec "$0" "$@"`}, direct.Args...)...)
		limited.Env = direct.Env
		out, err := limited.CombinedOutput()
		if err == nil {
			t.Fatalf("the run fitted in %s blocks", blocks)
		}
		mustMention(t, string(out), "file too large", "resume with")
	}
	mustRun(t, small()...)
	mustMatch(t, "results", "unbroken")
}

func TestTwoProcessesCannotCorruptAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second := process(t, nil, small("--seed", "1")...), process(t, nil, small("--seed", "2")...)
	started(t, first)
	started(t, second)
	firstErr, secondErr := first.Wait(), second.Wait()
	if (firstErr == nil) == (secondErr == nil) {
		t.Fatalf("exactly one run must win the folder: %v, %v", firstErr, secondErr)
	}
	winner := "1"
	if firstErr != nil {
		winner = "2"
	}
	mustRun(t, small("--seed", winner, "--out", "alone")...)
	mustMatch(t, "results", "alone")
}

func TestASignalOnAStalledPipeLeavesNothing(t *testing.T) {
	inTinyFolder(t)
	mustRun(t, tinyTraining("--out", "m")...)
	putFile(t, "tmp/empty", "")
	mustRun(t, "predict", "m", "plots.csv", "--out", "tmp/p.csv")
	before := snapshot(t, "tmp")
	header, rows, _ := strings.Cut(contentOf(t, "plots.csv"), "\n")
	// Each is far more than a pipe holds, so the command is at work once it has been written.
	table, archive := header+"\n"+strings.Repeat(rows, 4000), "PK\x03\x04"+strings.Repeat("\x00", 1<<20)
	for _, c := range []struct{ args, input string }{
		{"predict m /dev/stdin --out tmp/p.csv", table}, {"predict m /dev/stdin", table},
		{"predict m /dev/stdin --out tmp/new.csv", archive}, {"norms /dev/stdin", archive},
	} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
			cmd := process(t, []string{"TMPDIR=tmp"}, strings.Fields(c.args)...)
			pipe, err := cmd.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			stderr := started(t, cmd)
			if _, err := io.WriteString(pipe, c.input); err != nil {
				t.Fatal(c.args, err, cmd.Wait(), stderr)
			}
			deaf := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
			_ = cmd.Process.Signal(signal) // Wait tells what became of it
			if err := cmd.Wait(); err == nil || !deaf.Stop() || !maps.Equal(snapshot(t, "tmp"), before) {
				t.Fatalf("%s, on %v: %v, and left %v",
					c.args, signal, err, slices.Collect(maps.Keys(snapshot(t, "tmp"))))
			}
		}
	}
}
