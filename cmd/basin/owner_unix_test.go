//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAColleaguesFileKeepsItsOwner(t *testing.T) {
	if ranApart(t) {
		return
	}
	if os.Geteuid() != 0 {
		t.Skip("only root can act as two users")
	}
	defer syscall.Umask(syscall.Umask(0))
	inTinyFolder(t)
	train := func(seed string) []string { return tinyTraining("--force", "--out", "m", "--seed", seed) }
	predict := strings.Fields("predict m plots.csv --out p.csv")
	mustRun(t, train("1")...)
	mustRun(t, predict...)
	// The colleague must be able to reach this folder and the program.
	here, _ := filepath.Abs(".")
	putFile(t, "basin", contentOf(t, process(t, nil).Path))
	if err := errors.Join(os.Chmod(filepath.Dir(here), 0o777), os.Chmod("basin", 0o755)); err != nil {
		t.Fatal(err)
	}
	asColleague := func(args []string) (string, error) {
		cmd := process(t, nil, args...)
		cmd.Path = "./basin"
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1234, Gid: 1234}}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	for _, c := range []struct {
		args []string
		path string
	}{{train("2"), "m/weights.safetensors"}, {predict, "p.csv"}} {
		before := contentOf(t, c.path)
		out, err := asColleague(c.args)
		info, errStat := os.Stat(c.path)
		if errors.Join(err, errStat) != nil || info.Sys().(*syscall.Stat_t).Uid != 0 || contentOf(t, c.path) == before {
			t.Errorf("%s has another owner or its old content: %v: %s", c.path, err, out)
		}
		if err := os.Chmod(c.path, 0o644); err != nil {
			t.Fatal(err)
		}
		out, _ = asColleague(c.args) // the text says how it ended
		mustMention(t, out, "cannot write "+c.path, "permission denied")
	}
}
