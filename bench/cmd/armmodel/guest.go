package main

import (
	"cmp"
	"debug/elf"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/basin/basin/asm"
	"github.com/basin/basin/kernels"
)

//go:embed plugin/trace.c
var pluginSource string

// A program is this command built for arm64, with the plugin that traces it.
type program struct {
	folder    string
	text      []byte
	textStart uint64
	functions []elf.Symbol // by address
}

func (p *program) file(name string) string { return filepath.Join(p.folder, name) }

// output runs a command with some input, and more variables in its environment.
func output(input string, variables []string, name string, args ...string) (string, error) {
	var complaints strings.Builder
	command := exec.Command(name, args...)
	command.Stdin, command.Stderr, command.Env = strings.NewReader(input), &complaints, append(os.Environ(), variables...)
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", name, err, &complaints)
	}
	return string(text), nil
}

func buildGuest(folder string) (*program, error) {
	p := &program{folder: folder}
	if _, err := output(pluginSource, nil, "cc", "-O2", "-shared", "-fPIC", "-xc", "-o", p.file("trace.so"), "-"); err != nil {
		return nil, err
	}
	const self = "github.com/basin/basin/bench/cmd/armmodel"
	if _, err := output("", []string{"GOOS=linux", "GOARCH=arm64"}, "go", "build", "-o", p.file("guest"), self); err != nil {
		return nil, err
	}
	file, err := elf.Open(p.file("guest"))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	text := file.Section(".text")
	if p.text, err = text.Data(); err != nil {
		return nil, err
	}
	p.textStart = text.Addr
	p.functions, err = file.Symbols()
	slices.SortFunc(p.functions, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	return p, err
}

// trace runs a workload with neither collector nor signals, which would add instructions.
func (p *program) trace(workload string, isa kernels.ISA) (trace, error) {
	variables := []string{"GOMAXPROCS=1", "GOGC=off", "GODEBUG=asyncpreemptoff=1", asm.CapVariable + "=" + isa.String()}
	plugin := p.file("trace.so") + ",out=" + p.file("trace")
	if _, err := output("", variables, "qemu-aarch64", "-plugin", plugin, p.file("guest"), "-guest", workload); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(p.file("trace"))
	if err != nil || len(data) == 0 {
		return nil, cmp.Or(err, errors.New("nothing was traced"))
	}
	t := make(trace, len(data)/8)
	for i := range t {
		t[i] = block(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return t, nil
}

// code is the machine code of each trace.
func (p *program) code(traces ...trace) [][]byte {
	each := make([][]byte, len(traces))
	for i, t := range traces {
		for _, b := range t {
			each[i] = append(each[i], p.text[b.address()-p.textStart:][:instructionBytes*b.length()]...)
		}
	}
	return each
}

func (p *program) instructionsByFunction(t trace) map[string]int {
	counts := map[string]int{}
	byAddress := func(f elf.Symbol, at uint64) int { return cmp.Compare(f.Value, at) }
	for b, count := range t.instructionsByBlock() {
		after, _ := slices.BinarySearchFunc(p.functions, b.address()+1, byAddress)
		counts[filepath.Base(p.functions[after-1].Name)] += count
	}
	return counts
}
