package simd

import (
	"fmt"
	"regexp"
	"strings"
)

// A hazard assembles, and passes the tests of an ordinary build on a recent machine,
// yet fails elsewhere.
type hazard struct {
	architecture, path string // where it applies; "" is everywhere
	pattern            *regexp.Regexp
	why                string
}

var hazards = []hazard{
	{"amd64", "", regexp.MustCompile(`\b(R15|BP)\b`), "Go reserves it: keep at most 13 general registers live"},
	{"amd64", "AVX2", regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K[0-7])\b|// Requires:.*AVX512`), "that needs AVX-512"},
	{"arm64", "", regexp.MustCompile(`\b(R18|R18_PLATFORM|R2[789]|R30|g)\b`), "Go or the system reserves it"},
	{"", "", regexp.MustCompile(`·\w+[+-]\d+\(SB\)`), "in a plugin, Go rewrites an operand that names a global and drops its broadcast: use a literal"},
}

func checkAssembly(architecture, text string) error {
	for _, function := range strings.Split(text, "// func ")[1:] {
		name, _, _ := strings.Cut(function, "(")
		_, body, _ := strings.Cut(function, "\n")
		for _, h := range hazards {
			applies := (h.architecture == "" || h.architecture == architecture) && strings.Contains(name, h.path)
			if found := h.pattern.FindString(body); applies && found != "" {
				return fmt.Errorf("%s uses %s; %s", name, found, h.why)
			}
		}
	}
	return nil
}
