package suite

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/tensorfile"
)

// A sweptCommand meets the last release. In its lines, SIZE grows with the input, OUT is a
// fresh folder, and MADE is the OUT of the line before, which is not timed.
type sweptCommand struct {
	before, line string
	// The file in OUT, or else the standard output, must match wants.
	file, wants string
}

const (
	runLine   = "run stagnation --set replicas=SIZE --set steps=2000 --out OUT"
	trainLine = "train table.csv --target y --hidden 32 --epochs 3 --batch 32 --out OUT"
	sizeLines = `(.+\n){SIZE}`
	chance    = `,0\.\d+,`
)

var sweptCommands = []sweptCommand{
	{line: "info", wants: "path +(avx|neon|generic)"},
	{line: "list", wants: "stagnation"},
	{line: "show stagnation", wants: `replicas = \d+`},
	{line: runLine, file: "stagnation/probability.csv", wants: chance},
	{before: runLine, line: "merge MADE --out OUT", file: "stagnation/probability.csv", wants: chance},
	{before: runLine, line: "export MADE/stagnation --out OUT", file: "outcomes.csv", wants: sizeLines},
	{line: trainLine, file: "weights.safetensors", wants: `"F32"`},
	{before: trainLine, line: "predict MADE table.csv", wants: sizeLines},
	{line: "norms layer.safetensors", wants: `\bSIZE0\b`},
}

func commandCases(seed uint64) (cases []Case) {
	random := rand.New(rand.NewPCG(seed, 2))
	for _, c := range sweptCommands {
		sizes := []int{logUniform(random, 8, 32), logUniform(random, 100, 300)}
		if c.file == "" && !strings.Contains(c.wants, "SIZE") { // it reads no input
			sizes = []int{0}
		}
		for _, size := range sizes {
			name := fmt.Sprint(strings.Fields(c.line)[0], "/", size)
			cases = append(cases, Case{"sweep/command/" + name, func(s *session) error { return c.run(s, name, size) }})
		}
	}
	return cases
}

func (c sweptCommand) run(s *session, name string, size int) error {
	rows := table{rows: 20*size + 1, inputs: 20, classes: 3}.standIn()
	if err := os.WriteFile(filepath.Join(s.scratch, "table.csv"), rows, 0o600); err != nil {
		return err
	}
	layer := operands[float32]{folder: s.scratch}
	layer.save("layer.safetensors", tensorfile.FromMatrix("w", operand.Random[float32](10*size, size, 1)))
	if layer.err != nil {
		return layer.err
	}
	var f field
	for _, build := range []string{basin, release} {
		var made string
		if c.before != "" {
			var err error
			if made, _, err = (sweptCommand{line: c.before}).once(s, build, "", size); err != nil {
				return err
			}
		}
		entry := commandEntry("", 1, func() (time.Duration, error) {
			_, elapsed, err := c.once(s, build, made, size)
			return elapsed, err
		})
		entry.Library = build
		f.entries = append(f.entries, entry)
	}
	return s.addContest(f, sweepHeading("commands / the last release"), name)
}

func (c sweptCommand) once(s *session, build, made string, size int) (out string, elapsed time.Duration, err error) {
	if out, err = os.MkdirTemp(s.scratch, "out"); err != nil {
		return "", 0, err
	}
	fill := strings.NewReplacer("SIZE", fmt.Sprint(size), "OUT", filepath.Base(out), "MADE", filepath.Base(made))
	output, elapsed, err := s.runBuild(build, 0, kernels.ActiveISA(), strings.Fields(fill.Replace(c.line))...)
	if err == nil && c.file != "" {
		output, err = os.ReadFile(filepath.Join(out, c.file))
	}
	if wants := fill.Replace(c.wants); err == nil && !regexp.MustCompile(wants).Match(output) {
		err = fmt.Errorf("wrong result: it does not match %q", wants)
	}
	return out, elapsed, err
}
