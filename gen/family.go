package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/mmcloughlin/avo/build"
)

// A kernel becomes one assembly function for each target, and a Go function
// NAMESIMD(p Path, ...) that calls the right one.
type kernel struct {
	name string
	// params is a Go parameter list. T stands for the element type, as T, *T,
	// []T or *S[T] with S a struct of package asm. A kernel without T is
	// generated once for each instruction set, with 32-bit elements.
	params string
	// result is empty, or the type of the one result.
	result string
	// body emits all but the closing VZEROUPPER and RET.
	body func(t target)
}

var typeParameter = regexp.MustCompile(`\bT\b`)

func (k kernel) generic() bool { return typeParameter.MatchString(k.params + " " + k.result) }

func (k kernel) targets() []target {
	if !k.generic() {
		return []target{{avx512, f32}, {avx2, f32}}
	}
	return []target{{avx512, f32}, {avx512, f64}, {avx2, f32}, {avx2, f64}}
}

func (k kernel) symbol(t target) string {
	if !k.generic() {
		return k.name + t.isa.name
	}
	return k.name + t.isa.name + t.element.name
}

func (k kernel) signature(t target) string {
	return t.instantiate("(" + k.params + ") " + k.result)
}

// generate writes the three files of a family.
func generate(family string) error {
	kernels, ok := families[family]
	if !ok {
		return fmt.Errorf("no family of kernels is named %q", family)
	}
	if err := loadAsmTypes(); err != nil {
		return err
	}
	stem := filepath.Join(asmDir, family+"_gen")
	if err := writeAssembly(stem+"_amd64.s", kernels); err != nil {
		return err
	}
	return writeDispatch(stem, kernels)
}

func writeAssembly(path string, kernels []kernel) error {
	ConstraintExpr("!purego")
	for _, k := range kernels {
		for _, t := range k.targets() {
			if err := declare(k.symbol(t), "func"+k.signature(t)); err != nil {
				return fmt.Errorf("kernel %s: %w", k.name, err)
			}
			k.body(t)
			VZEROUPPER()
			RET()
		}
	}
	// avo takes its output file from the command line.
	os.Args = []string{os.Args[0], "-out", path}
	Generate()
	return checkAssembly(path)
}
