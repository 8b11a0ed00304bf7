// Command gen writes the assembly of the packages below asm, with its Go declarations
// and dispatch. Run it in its own folder: "go run ." writes all of it, and
// "go run . NAME..." the packages or files that are named.
//
// A kernel is written once, in the toolkit of package simd. update.go is a short one,
// and product.go the one that matters most.
package main

import (
	"log"
	"os"
	"slices"

	"github.com/basin/basin/gen/simd"
)

var files []simd.File

// register adds a file of kernels.
func register(f simd.File) { files = append(files, f) }

func main() {
	log.SetFlags(0)
	log.SetPrefix("gen: ")
	if names := os.Args[1:]; len(names) > 0 {
		files = slices.DeleteFunc(files, func(f simd.File) bool {
			return !slices.Contains(names, f.Package) && !slices.Contains(names, f.Name)
		})
	}
	if len(files) == 0 {
		log.Fatalf("no package or file of kernels is named %q", os.Args[1:])
	}
	if err := simd.Write(files); err != nil {
		log.Fatal(err)
	}
}
