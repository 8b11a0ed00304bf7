package arm64

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
)

// conditions maps x86's to arm64's. They are the signed ones: the carry differs.
var conditions = map[string]string{"EQ": "EQ", "Z": "EQ", "NE": "NE", "NZ": "NE", "LT": "LT", "LE": "LE", "GT": "GT", "GE": "GE"}

// condition is what an instruction asks of the flags, in x86's words.
func condition(i *ir.Instruction) (name string, reads bool) {
	if i.IsConditional {
		return strings.TrimPrefix(i.Opcode, "J"), true
	}
	return strings.CutPrefix(i.Opcode, "CMOVQ")
}

var (
	keepFlags = []string{"MOVQ", "MOVBQZX", "LEAQ", "PREFETCHT0", "PREFETCHT1"}
	setFlags  = []string{"ADDQ", "SUBQ", "DECQ", "ANDQ", "ORQ", "CMPQ", "CMPB", "TESTQ"}
)

// flagReaders finds who reads each instruction's flags. On arm64 only these set any,
// so a reader must follow its setter in a straight line.
func flagReaders(nodes []ir.Node) (map[*ir.Instruction][]*ir.Instruction, error) {
	readers := map[*ir.Instruction][]*ir.Instruction{}
	var setter *ir.Instruction
	for _, node := range nodes {
		switch i := node.(type) {
		case ir.Label:
			setter = nil
		case *ir.Instruction:
			name, reads := condition(i)
			switch {
			case reads && (setter == nil || conditions[name] == ""):
				return nil, fmt.Errorf("%s reads flags that arm64 would not have", i.Opcode)
			case reads:
				readers[setter] = append(readers[setter], i)
			case slices.Contains(setFlags, i.Opcode):
				setter = i
			case !slices.Contains(keepFlags, i.Opcode) && !strings.HasPrefix(i.Opcode, opWord):
				setter = nil
			}
		}
	}
	return readers, nil
}
