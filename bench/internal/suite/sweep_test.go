package suite

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
)

// untimed are options, constructors and accessors, and what the rows of Open and Solver.Power call on their way.
var untimed = strings.Fields(`Threads MaxISA ActiveISA ByColumns Tolerance MaxIterations ISA.String Activation.String
	NewMatrix MatrixOf Matrix.At Matrix.Set Matrix.Row Matrix.Slice Packed.Dims Solver.Vectors Solver.SetStart
	Source.Seek Source.MarshalBinary Source.UnmarshalBinary File.Close File.Tensors File.Metadata`)

func exportedCalls(t *testing.T, folder string) (names []string) {
	files, _ := filepath.Glob(filepath.Join("../../..", folder, "*.go"))
	files = slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	for _, file := range files {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range parsed.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || !f.Name.IsExported() {
				continue
			}
			name := f.Name.Name
			if f.Recv != nil {
				receiver, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"), "[")
				name = receiver + "." + name
			}
			if ast.IsExported(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func TestTheSweepHasEveryCallAndCommand(t *testing.T) {
	main, err := os.ReadFile("../../../cmd/basin/main.go")
	if err != nil {
		t.Fatal(err)
	}
	var commands []string
	for _, field := range regexp.MustCompile(`(\w+) +\w+ +.cmd:`).FindAllSubmatch(main, -1) {
		commands = append(commands, "command/"+strings.ToLower(string(field[1])))
	}
	var swept string
	for _, c := range Cases(1) {
		if strings.HasPrefix(c.Name, "sweep/") {
			swept += c.Name + "\n"
		}
	}
	for _, names := range [][]string{
		commands, exportedCalls(t, "kernels"), exportedCalls(t, "norms"), exportedCalls(t, "tensorfile"),
	} {
		if len(names) == 0 {
			t.Error("a list of names is empty")
		}
		for _, name := range names {
			if !slices.Contains(untimed, name) && !regexp.MustCompile(`[/+]`+name+`[/+.]`).MatchString(swept) {
				t.Errorf("the sweep has no row for %s", name)
			}
		}
	}
}

func TestTheSweepsCheckCatchesMistakes(t *testing.T) {
	type o = *operands[float32]
	result := func(do func(o)) (out, start []float32) {
		o := newOperands[float32](operand.Shape{M: 3000, N: 7, K: 7}, "")
		o.reset()
		do(o)
		return o.out, o.start
	}
	loss := func(o o) { o.out[0] = kernels.CrossEntropy(o.x, o.labels) }
	drop := func(p float64, seed uint64) func(o) {
		return func(o o) { kernels.Dropout(o.y.Data, o.x.Data, p, kernels.Stream{Seed: seed}, 0) }
	}
	for name, c := range map[string]struct {
		ours, theirs   func(o)
		random, agrees bool
	}{
		"the same":       {loss, loss, false, true},
		"nothing done":   {func(o) {}, func(o) {}, false, false},
		"a small error":  {loss, func(o o) { loss(o); o.out[0] *= 1.001 }, false, false},
		"one more":       {loss, func(o o) { loss(o); o.out[1] = 0 }, false, false},
		"other draws":    {drop(0.25, 1), drop(0.25, 2), true, true},
		"another chance": {drop(0.25, 1), drop(0.125, 2), true, false},
	} {
		want, start := result(c.ours)
		got, _ := result(c.theirs)
		if err := (family[float32]{random: c.random}).agree(got, want, start); (err == nil) != c.agrees {
			t.Errorf("%s: %v", name, err)
		}
	}
}
