package repository

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/basin/basin/"
	root   = "../.."
)

// layers lists the folders from the top down. A package may import only those in its own and below.
var layers = []string{"cmd", "examples", "sgd/stagnation", "sgd", "norms/bounds", "norms", "tensorfile", "kernels/gonumblas", "kernels", "internal", "asm"}

func layerOf(t *testing.T, path string) int {
	t.Helper()
	layer := slices.IndexFunc(layers, func(folder string) bool { return strings.HasPrefix(path+"/", module+folder+"/") })
	if layer < 0 {
		t.Fatalf("%s is in no layer", path)
	}
	return layer
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-C", root}, args...)...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %v: %v", args, err)
	}
	return string(out)
}

func TestImportsRunDown(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && layerOf(t, imported) < layerOf(t, paths[0]) {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}

// go install refuses a module that has a replace directive, and benchtrack's users should not need basin.
func TestBenchtrackStandsAlone(t *testing.T) {
	for path, text := range readAll(t, "benchtrack/go.mod") {
		if strings.Contains(text, "=>") || strings.Count(text, strings.TrimSuffix(module, "/")) != 1 {
			t.Errorf("%s replaces a module, or requires one of basin's", path)
		}
	}
}

func TestKernelsAndTensorfileLinkOnlyCPUID(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		t.Setenv("GOOS", system)
		for path := range strings.FieldsSeq(goList(t, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./kernels", "./tensorfile")) {
			// cpuid needs x/sys on some systems.
			if !slices.Contains([]string{strings.TrimSuffix(module, "/"), "github.com/klauspost/cpuid/v2", "golang.org/x/sys"}, path) {
				t.Errorf("on %s, package kernels or tensorfile links %s", system, path)
			}
		}
	}
}
