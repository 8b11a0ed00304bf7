package runner

import (
	"context"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Build is the compiled benchmarks of one revision.
type Build struct {
	Name     string // for messages
	binaries []*binary
}

// BuildAll compiles, for each revision, the packages that match the patterns and have benchmarks.
// The revision "" is the working tree. What it writes lies under scratch.
func BuildAll(ctx context.Context, revisions, patterns []string, scratch string) ([]Build, error) {
	var builds []Build
	matched := map[string]bool{}
	for _, revision := range revisions {
		b := Build{Name: "the working tree"}
		if revision != "" {
			b.Name = fmt.Sprintf("revision %q", revision)
		}
		own, err := os.MkdirTemp(scratch, "build")
		if err != nil {
			return nil, err
		}
		here, err := checkOut(ctx, revision, own)
		if err != nil {
			return nil, err
		}
		for _, pattern := range patterns {
			folders, err := benchmarkFolders(ctx, here, pattern)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", b.Name, err)
			}
			matched[pattern] = matched[pattern] || len(folders) > 0
			for _, folder := range folders {
				if err := b.compile(ctx, folder, own); err != nil {
					return nil, fmt.Errorf("%s does not build: %w", b.Name, err)
				}
			}
		}
		if len(b.binaries) == 0 {
			return nil, fmt.Errorf("%s has no benchmarks in %s", b.Name, strings.Join(patterns, " "))
		}
		builds = append(builds, b)
	}
	if i := slices.IndexFunc(patterns, func(pattern string) bool { return !matched[pattern] }); i >= 0 {
		return nil, fmt.Errorf("there are no benchmarks in %s", patterns[i])
	}
	return builds, nil
}

// compile adds the package in a folder, unless build constraints leave it no tests.
func (b *Build) compile(ctx context.Context, folder, scratch string) error {
	if slices.ContainsFunc(b.binaries, func(other *binary) bool { return other.folder == folder }) {
		return nil
	}
	tests, err := output(ctx, folder, nil, "go", "list", "-e", "-find", "-f",
		"{{if or .TestGoFiles .XTestGoFiles .InvalidGoFiles}}yes{{end}}")
	if err != nil || tests == "" {
		return err
	}
	file := filepath.Join(scratch, fmt.Sprint(len(b.binaries), ".test.exe"))
	b.binaries = append(b.binaries, &binary{file, folder})
	_, err = output(ctx, folder, nil, "go", "test", "-c", "-vet=off", "-o", file)
	return err
}

// benchmarkFolders returns the folders that match a pattern and have benchmarks. It
// walks a relative pattern itself, since the go command would stop at the edge of a module.
func benchmarkFolders(ctx context.Context, here, pattern string) ([]string, error) {
	if filepath.IsAbs(pattern) {
		return nil, fmt.Errorf("%s is the same folder in every revision: give a relative path", pattern)
	}
	path, recursive := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
	roots := []string{filepath.Join(here, path)}
	if !build.IsLocalImport(path) || strings.Contains(path, "...") {
		listed, err := output(ctx, here, nil, "go", "list", "-e", "-find", "-f", "{{.Dir}}", pattern)
		if err != nil {
			return nil, err
		}
		roots, recursive = strings.Split(listed, "\n"), false
	}
	var folders []string
	visit := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !strings.HasSuffix(name, "/") && (!recursive || ignoredFolder.MatchString(entry.Name())):
			return fs.SkipDir
		case entry.IsDir() || !testFile.MatchString(entry.Name()):
			return nil
		}
		source, err := os.ReadFile(name)
		if benchmarkFunc.Match(source) {
			folders = append(folders, filepath.Dir(name))
		}
		return err
	}
	for _, root := range slices.DeleteFunc(roots, func(root string) bool { return !exists(root) }) {
		// The slash tells the root from the folders in it, and follows a root that is a link.
		if err := filepath.WalkDir(root+"/", visit); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

var (
	ignoredFolder = regexp.MustCompile(`^(?:[._]|testdata$|vendor$)`)
	testFile      = regexp.MustCompile(`^[^._].*_test\.go$`)
	benchmarkFunc = regexp.MustCompile(`\bfunc\s+Benchmark`)
)

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
