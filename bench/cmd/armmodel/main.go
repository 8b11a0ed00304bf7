// Command armmodel counts the instructions that basin executes on arm64, under qemu, and
// models their cycles with llvm-mca. docs/arm64.md has the method.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/basin/basin/benchtrack/texttable"
	"github.com/basin/basin/kernels"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("armmodel: ")
	pattern := flag.String("run", "", "a pattern for the workloads' names")
	profile := flag.Bool("profile", false, "list the functions that execute the most instructions")
	llvm := flag.String("llvm", "", "the folder of llvm-mc and llvm-mca, version 19 or later")
	guest := flag.String("guest", "", "run this workload itself, as is done under qemu")
	flag.Parse()
	if *guest != "" {
		runGuest(*guest)
		return
	}
	if err := run(*pattern, *profile, tools(*llvm)); err != nil {
		log.Fatal(err)
	}
}

func run(pattern string, profile bool, llvm tools) error {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "armmodel")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // a leftover changes no figure
	guest, err := buildGuest(folder)
	if err != nil {
		return err
	}
	table := texttable.Table{{"workload", "unit", "instructions", "portable", "V1 cycles", "main loop's share of the FMA pipes"}}
	for _, w := range workloads() {
		if !chosen.MatchString(w.name) {
			continue
		}
		log.Print(w.name)
		row, err := measure(guest, llvm, w, profile)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		table = append(table, row)
	}
	fmt.Print(table.Markdown())
	return nil
}

func measure(guest *program, llvm tools, w workload, profile bool) ([]string, error) {
	each := func(total float64) string { return rounded(total / w.units) }
	t, err := guest.trace(w.name, kernels.NEON)
	if err != nil {
		return nil, err
	}
	if profile {
		const listed = 14
		counts := guest.instructionsByFunction(t)
		busiest := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return counts[b] - counts[a] })
		fmt.Println(w.name)
		for _, name := range busiest[:min(listed, len(busiest))] {
			fmt.Printf("%10s %s\n", each(float64(counts[name])), name)
		}
	}
	rate, err := llvm.cyclesPerInstruction(neoverseV1, guest.code(t.windows(cmp.Or(w.windows, 6))...), 1)
	if err != nil {
		return nil, err
	}
	var portable, shares string
	if w.portable {
		slow, err := guest.trace(w.name, kernels.Generic)
		if err != nil {
			return nil, err
		}
		portable = each(float64(slow.instructions()))
	}
	if w.tileLoop {
		if shares, err = llvm.pipeShares(guest.code(t.mainLoop())[0]); err != nil {
			return nil, err
		}
	}
	count := float64(t.instructions())
	return []string{w.name, w.unit, each(count), cmp.Or(portable, "–"), each(count * rate), cmp.Or(shares, "–")}, nil
}

func rounded(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}
