// Package runner builds the benchmarks of any revision and runs them.
package runner

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// output runs a command in dir, and returns what it printed. So does its error.
func output(ctx context.Context, dir string, env []string, name string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, name, args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	command.Env = append(command.Environ(), env...)
	stdout, err := command.Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", filepath.Base(name), strings.Join(args, " "), err,
			bytes.TrimSpace(append(stdout, stderr.Bytes()...)))
	}
	return strings.TrimSpace(string(stdout)), nil
}

// Git runs git in the current folder.
func Git(ctx context.Context, args ...string) (string, error) {
	return output(ctx, "", nil, "git", args...)
}

// Commit describes the source of a run.
type Commit struct {
	Hash, Subject string
	Time          time.Time
	Modified      bool // the working tree differed from it
}

// Describe returns the commit of a revision, or of the working tree for "".
func Describe(ctx context.Context, revision string) (Commit, error) {
	changes, err := Git(ctx, "--no-optional-locks", "status", "--porcelain")
	if err != nil {
		return Commit{}, err
	}
	var c Commit
	if revision == "" {
		revision, c.Modified = "HEAD", changes != ""
	}
	c.Hash, err = Git(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return c, fmt.Errorf("git knows no revision %q", revision)
	}
	line, err := Git(ctx, "show", "--no-patch", "--no-show-signature", "--format=%cI %s", c.Hash)
	if err != nil {
		return c, err
	}
	date, subject, _ := strings.Cut(line, " ")
	c.Subject = subject
	c.Time, err = time.Parse(time.RFC3339, date)
	return c, err
}

// checkOut returns the folder that stands for the current one in a revision, whose
// files it writes under scratch. For "" that is the current folder itself.
func checkOut(ctx context.Context, revision, scratch string) (string, error) {
	if revision == "" {
		return filepath.Abs(".")
	}
	commit, err := Describe(ctx, revision)
	if err != nil {
		return "", err
	}
	place, err := Git(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return "", err
	}
	top, prefix, _ := strings.Cut(place, "\n")
	source := filepath.Join(scratch, "source")
	return filepath.Join(source, prefix), export(ctx, top, commit.Hash, source, filepath.Join(scratch, "index"))
}

// export writes a commit's files to dir, with those of the submodules that are checked out. It works
// through an index of its own, so the working tree, its index and the list of worktrees stay as they are.
func export(ctx context.Context, repository, hash, dir, index string) error {
	git := func(args ...string) (string, error) {
		return output(ctx, repository, []string{"GIT_INDEX_FILE=" + index}, "git", args...)
	}
	if _, err := git("read-tree", hash); err != nil {
		return err
	}
	if _, err := git("checkout-index", "--all", "--prefix="+dir+"/"); err != nil {
		return err
	}
	entries, err := git("ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		pinned, path, _ := strings.Cut(link, " 0\t")
		if !isSubmodule || !exists(filepath.Join(repository, path, ".git")) {
			continue
		}
		if err := export(ctx, filepath.Join(repository, path), pinned, filepath.Join(dir, path), index); err != nil {
			return err
		}
	}
	return nil
}
