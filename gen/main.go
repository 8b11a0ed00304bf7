// Command gen writes the assembly of package asm, with its Go declarations and
// dispatch. Run it in its own folder: "go run ." writes every family of
// kernels, and "go run . FAMILY" writes one.
//
// A kernel is written once, against a [target]; see family.go for what becomes
// of it.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
)

// asmDir is where the generated files go, and where argument types are read.
const asmDir = "../asm"

var families = map[string][]kernel{}

// register adds a family: kernels that share a set of generated files.
func register(family string, kernels ...kernel) { families[family] = kernels }

func main() {
	log.SetFlags(0)
	log.SetPrefix("gen: ")
	run := generateAll
	if len(os.Args) > 1 {
		run = func() error { return generate(os.Args[1]) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// generateAll starts a process for each family, because avo builds one file in
// global state.
func generateAll() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, family := range slices.Sorted(maps.Keys(families)) {
		cmd := exec.Command(self, family)
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("family %s: %w", family, err)
		}
	}
	return nil
}
