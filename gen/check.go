package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

var (
	// Go's toolchain reserves R15 in shared objects and BP for stack traces.
	reservedRegister = regexp.MustCompile(`\b(R15|BP)\b`)
	// An AVX-512 machine would run these in an AVX2 kernel without complaint.
	avx512Only = regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K[0-7])\b|// Requires:.*AVX512`)
)

func checkAssembly(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return checkRegisters(string(text))
}

// checkRegisters rejects what assembles and passes tests on a recent machine,
// yet fails elsewhere.
func checkRegisters(assembly string) error {
	for _, function := range strings.Split(assembly, "// func ")[1:] {
		name, _, _ := strings.Cut(function, "(")
		if found := reservedRegister.FindString(function); found != "" {
			return fmt.Errorf("%s uses %s: keep at most 13 general registers live", name, found)
		}
		if found := avx512Only.FindString(function); found != "" && strings.Contains(name, avx2.name) {
			return fmt.Errorf("%s needs AVX-512: %s", name, found)
		}
	}
	return nil
}
