package simd

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/buildtags"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/gen/arm64"
)

// A File is kernels that are generated together, as asm/PACKAGE/NAME_gen_*.
type File struct {
	Package, Name string
	// On says which paths offer the kernels. If it is nil, all do.
	On      func(asm.Traits) bool
	Kernels []Kernel
}

// A Kernel becomes one assembly function for each target, and a Go function
// NAMESIMD(p asm.Path, ...) that calls the right one.
type Kernel struct {
	Name string
	// Params is a Go parameter list. T stands for the element type, as T, *T or
	// *S[T] with S a struct of the file's package or of asm. A kernel without T is
	// generated once for each path, with 32-bit elements.
	Params string
	// Result is empty, or the type of the one result.
	Result string
	// Body emits all but the return.
	Body func(t Target)
}

var typeParameter = regexp.MustCompile(`\bT\b`)

// instantiate replaces T in Go source by the element type.
func (t Target) instantiate(source string) string {
	return typeParameter.ReplaceAllString(source, t.goType())
}

func (k Kernel) generic() bool { return typeParameter.MatchString(k.Params + " " + k.Result) }

// Symbol is the name of the kernel's function for a target.
func (k Kernel) Symbol(t Target) string {
	if !k.generic() {
		return k.Name + t.constantName()
	}
	return k.Name + t.constantName() + "F" + t.bits()
}

func (k Kernel) signature(t Target) string {
	return t.instantiate("(" + k.Params + ") " + k.Result)
}

// targets is those of an architecture for which a kernel is generated.
func (f File) targets(k Kernel, a architecture) []Target {
	var targets []Target
	for _, p := range a.paths {
		if f.On != nil && !f.On(asm.Paths[p]) {
			continue
		}
		targets = append(targets, newTarget(p, Float32))
		if k.generic() {
			targets = append(targets, newTarget(p, Float64))
		}
	}
	return targets
}

// architectures is those for which the file has assembly.
func (f File) architectures() []architecture {
	return slices.DeleteFunc(slices.Clone(architectures), func(a architecture) bool { return f.targets(f.Kernels[0], a) == nil })
}

func (f File) path(suffix string) string {
	return filepath.Join(asmDir, f.Package, f.Name+"_gen_"+suffix)
}

// An assembly is one generated .s file.
type assembly struct {
	path, architecture string
	functions          int
	literals           *ir.Global
}

// Write generates the files. avo builds in global state, so a process calls it once.
func Write(files []File) error {
	if err := loadSources(); err != nil {
		return err
	}
	var assemblies []assembly
	for _, f := range files {
		if sources[f.Package] == nil {
			return fmt.Errorf("asm has no package %q", f.Package)
		}
		for _, a := range f.architectures() {
			emitted, err := f.emit(a)
			if err != nil {
				return err
			}
			assemblies = append(assemblies, emitted)
		}
		if err := f.writeDispatch(); err != nil {
			return err
		}
	}
	functions := compile()
	for _, a := range assemblies {
		if err := a.write(functions[:a.functions]); err != nil {
			return fmt.Errorf("%s: %w", a.path, err)
		}
		functions = functions[a.functions:]
	}
	return nil
}

func (f File) emit(a architecture) (assembly, error) {
	literals = newLiteralPool()
	emitted := assembly{path: f.path(a.name + ".s"), architecture: a.name, literals: literals.data}
	for _, k := range f.Kernels {
		for _, t := range f.targets(k, a) {
			if err := declare(f.Package, k.Symbol(t), "func"+k.signature(t)); err != nil {
				return assembly{}, fmt.Errorf("kernel %s: %w", k.Name, err)
			}
			k.Body(t)
			if !t.IsNEON() {
				VZEROUPPER()
			}
			RET()
			emitted.functions++
		}
	}
	return emitted, nil
}

// compile has avo allocate the general registers of all that was emitted. It hands
// its functions only to a pass, and would print them to one file.
func compile() (functions []*ir.Function) {
	pass.Compile = pass.Concat(pass.Compile, pass.Func(func(f *ir.File) error {
		functions, f.Sections = f.Functions(), nil
		return nil
	}))
	os.Args = []string{os.Args[0], "-out", os.DevNull}
	Generate()
	return functions
}

func (a assembly) write(functions []*ir.Function) error {
	file := &ir.File{Constraints: buildtags.Not("purego").ToConstraints(), Includes: []string{"textflag.h"}}
	if a.literals.Size > 0 {
		file.AddSection(a.literals)
	}
	for _, f := range functions {
		if a.architecture == "arm64" {
			if err := arm64.Lower(f); err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
		}
		file.AddSection(f)
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
	if err != nil {
		return err
	}
	if err := checkAssembly(a.architecture, string(text)); err != nil {
		return err
	}
	return os.WriteFile(a.path, text, 0o644)
}
