package repository

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// readAll returns the files that match some patterns, by path.
func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(text)
		}
	}
	return files
}

func pages(t *testing.T) map[string]string { return readAll(t, "*.md", "docs/*.md") }

var (
	goSnippet = regexp.MustCompile("(?s)```go\n(.*?)```")
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func squeezed(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoSnippetsAreCompiledExamples(t *testing.T) {
	var examples string
	for _, text := range readAll(t, "*/example_test.go", "*/*/example_test.go") {
		examples += squeezed(text)
	}
	for path, text := range pages(t) {
		for _, snippet := range goSnippet.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(examples, squeezed(snippet[1])) {
				t.Errorf("%s has code that is in no example_test.go:\n%s", path, snippet[1])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for path, text := range all {
		for _, l := range link.FindAllStringSubmatch(goSnippet.ReplaceAllString(text, ""), -1) {
			target := path
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(path), l[1])
			}
			if _, err := os.Stat(target); err != nil || l[2] != "" && !hasHeading(all[target], l[2]) {
				t.Errorf("%s: the link %s leads nowhere", path, l[0][1:])
			}
		}
	}
}

func hasHeading(page, slug string) bool {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == slug {
			return true
		}
	}
	return false
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := pages(t)[filepath.Join(root, "README.md")]
	for path := range readAll(t, "docs/*.md") {
		if name := "docs/" + filepath.Base(path); !strings.Contains(readme, "("+name+")") {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}
