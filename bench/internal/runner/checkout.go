// Package runner builds the benchmarks of any revision and runs them.
package runner

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// output runs a command in dir. Its error carries what the command printed.
func output(ctx context.Context, dir string, env []string, name string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, name, args...)
	var stderr bytes.Buffer
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := command.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s", filepath.Base(name), strings.Join(args, " "), err,
			bytes.TrimSpace(append(stdout, stderr.Bytes()...)))
	}
	return stdout, nil
}

// Repository is the top folder of a checkout of basin.
type Repository string

// FindRepository returns the checkout that dir lies in, which need not be under git.
func FindRepository(dir string) (Repository, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "bench", "go.mod")); err == nil {
			return Repository(dir), nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is not inside a checkout of basin", start)
		}
	}
}

func (r Repository) git(ctx context.Context, env []string, args ...string) (string, error) {
	out, err := output(ctx, string(r), env, "git", args...)
	return strings.TrimSpace(string(out)), err
}

// Commit describes the source of a run.
type Commit struct {
	Hash, Subject string
	Time          time.Time
	Modified      bool // the working tree differed from it
}

// Describe returns the commit of a revision, or of the working tree for "".
func (r Repository) Describe(ctx context.Context, revision string) (Commit, error) {
	var c Commit
	if revision == "" {
		changes, err := r.git(ctx, nil, "--no-optional-locks", "status", "--porcelain")
		if err != nil {
			return c, err
		}
		revision, c.Modified = "HEAD", changes != ""
	}
	var err error
	if c.Hash, err = r.git(ctx, nil, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}"); err != nil {
		return c, fmt.Errorf("git knows no revision %q", revision)
	}
	line, err := r.git(ctx, nil, "show", "--no-patch", "--no-show-signature", "--format=%cI %s", c.Hash)
	if err != nil {
		return c, err
	}
	date, subject, _ := strings.Cut(line, " ")
	c.Subject = subject
	c.Time, err = time.Parse(time.RFC3339, date)
	return c, err
}

// export writes a revision's files to dir. It works through an index of its
// own, so the working tree, its index and the list of worktrees stay as they are.
func (r Repository) export(ctx context.Context, revision, dir string) error {
	commit, err := r.Describe(ctx, revision)
	if err != nil {
		return err
	}
	env := []string{"GIT_INDEX_FILE=" + dir + ".index"}
	if _, err := r.git(ctx, env, "read-tree", commit.Hash); err != nil {
		return err
	}
	if _, err := r.git(ctx, env, "checkout-index", "--all", "--prefix="+dir+"/"); err != nil {
		return err
	}
	if tests, _ := filepath.Glob(filepath.Join(dir, "bench", "*_test.go")); len(tests) == 0 {
		return fmt.Errorf("revision %q has no benchmarks in bench/", revision)
	}
	return nil
}

// trimPaths makes one source give one binary wherever it lies, so that code
// alignment cannot pass for a change. The test turns it off to use the build cache.
var trimPaths = "-trimpath"

// Build compiles the benchmarks of a revision, or of the working tree for "", in a new folder under scratch.
func (r Repository) Build(ctx context.Context, revision, scratch string) (Binary, error) {
	dir, err := os.MkdirTemp(scratch, "build")
	if err != nil {
		return "", err
	}
	source, binary := string(r), filepath.Join(dir, "bench.test.exe")
	if revision != "" {
		source = filepath.Join(dir, "source")
		if err := r.export(ctx, revision, source); err != nil {
			return "", err
		}
	}
	_, err = output(ctx, filepath.Join(source, "bench"), []string{"GOWORK=off"}, "go", "test", "-c", "-vet=off", trimPaths, "-o", binary, ".")
	return Binary(binary), err
}
