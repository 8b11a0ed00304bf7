package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A core is one of llvm-mca's models. Those of Apple's are of an old core, and left out.
type core struct {
	name     string
	fmaPipes int
}

var (
	neoverseV1 = core{"V1", 4}
	cores      = []core{{"N1", 2}, neoverseV1, {"V2", 4}}
)

// tools is the folder of LLVM's programs, or "" for the PATH.
type tools string

func (t tools) run(input, name string, args ...string) (string, error) {
	return output(input, nil, filepath.Join(string(t), name), args...)
}

func (t tools) disassemble(code []byte) (string, error) {
	return t.run(fmt.Sprintf("% #x", code), "llvm-mc", "-disassemble", "-triple=aarch64", "-mattr=+v8.4a,+dotprod")
}

var (
	// A call is modelled as a branch, since the trace has what it calls.
	call   = regexp.MustCompile(`(?m)^\tbl(r?)\t`)
	totals = regexp.MustCompile(`Instructions: +(\d+)\nTotal Cycles: +(\d+)`)
)

// cyclesPerInstruction models each piece of code by itself, repeated so many times.
func (t tools) cyclesPerInstruction(on core, pieces [][]byte, repeats int) (float64, error) {
	var regions strings.Builder
	for _, code := range pieces {
		text, err := t.disassemble(code)
		if err != nil {
			return 0, err
		}
		fmt.Fprintf(&regions, "# LLVM-MCA-BEGIN\n%s# LLVM-MCA-END\n", call.ReplaceAllString(strings.ReplaceAll(text, "\tret\n", "\tbr\tx30\n"), "\tb$1\t"))
	}
	report, err := t.run(regions.String(), "llvm-mca", "-mtriple=aarch64", "-mcpu=neoverse-"+strings.ToLower(on.name),
		"-iterations="+strconv.Itoa(repeats), "-all-views=false", "-summary-view",
		"-skip-unsupported-instructions=lack-sched") // the few atomic ones
	if err != nil {
		return 0, err
	}
	found := totals.FindAllStringSubmatch(report, -1)
	if len(found) != len(pieces) {
		return 0, fmt.Errorf("llvm-mca reported %d of %d regions", len(found), len(pieces))
	}
	var sums [2]float64
	for _, match := range found {
		for i := range sums {
			sums[i] += must(strconv.ParseFloat(match[i+1], 64))
		}
	}
	return sums[1] / sums[0], nil
}

// pipeShares says how much of each core's FMA pipes a loop keeps busy.
func (t tools) pipeShares(loop []byte) (string, error) {
	const turns = 500
	text, err := t.disassemble(loop)
	if err != nil {
		return "", err
	}
	fmaShare := float64(strings.Count(text, "\tfmla\t")) / float64(len(loop)/instructionBytes)
	var shares []string
	for _, c := range cores {
		cycles, err := t.cyclesPerInstruction(c, [][]byte{loop}, turns)
		if err != nil {
			return "", err
		}
		shares = append(shares, fmt.Sprintf("%s %.1f%%", c.name, 100*fmaShare/cycles/float64(c.fmaPipes)))
	}
	return strings.Join(shares, ", "), nil
}
