package simd

import (
	"go/ast"
	"go/constant"
	"go/types"
	"log"
	"strings"

	. "github.com/mmcloughlin/avo/operand"
	"golang.org/x/tools/go/packages"
)

// sources holds the packages below asm by name, so that argument structs and
// constants are defined once, beside the portable code.
var sources = map[string]*packages.Package{}

// asmDir is where they are, and where the generated files go.
const asmDir = "../asm"

// loadSources ignores type errors: the generated functions may be missing.
func loadSources() error {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Dir: asmDir, BuildFlags: []string{"-tags=purego"}}, "./...")
	for _, p := range loaded {
		sources[p.Name] = p
	}
	return err
}

// lookUp finds a name such as "scalar.tanhFlat".
func lookUp[O types.Object](qualified string) (*packages.Package, O) {
	packageName, name, _ := strings.Cut(qualified, ".")
	p := sources[packageName]
	if p == nil {
		log.Panicf("asm has no package %s", packageName)
	}
	object, ok := p.Types.Scope().Lookup(name).(O)
	if !ok {
		log.Panicf("asm has no %s of the kind that is asked for", qualified)
	}
	return p, object
}

// Integer is the value of a Go constant such as "matmul.LayerTerms".
func Integer(name string) int {
	_, c := lookUp[*types.Const](name)
	value, _ := constant.Int64Val(c.Val())
	return int(value)
}

// Named is the address of a Go constant such as "scalar.tanhFlat", as an element.
func (t Target) Named(name string) Mem {
	_, c := lookUp[*types.Const](name)
	return t.exactNumber(c.Val())
}

// A Table is a Go struct of constants: numbers, unsigned bits, or arrays of either.
type Table struct {
	t      Target
	info   *types.Info
	fields map[string]ast.Expr
}

// Table is the package variable NAME32 or NAME64, for a name such as "scalar.exp".
func (t Target) Table(name string) Table {
	p, variable := lookUp[*types.Var](name + t.bits())
	table := Table{t, p.TypesInfo, map[string]ast.Expr{}}
	for _, initializer := range p.TypesInfo.InitOrder {
		if initializer.Lhs[0] != variable {
			continue
		}
		for i, field := range initializer.Rhs.(*ast.CompositeLit).Elts {
			if keyed, ok := field.(*ast.KeyValueExpr); ok {
				table.fields[keyed.Key.(*ast.Ident).Name] = keyed.Value
			} else {
				table.fields[variable.Type().Underlying().(*types.Struct).Field(i).Name()] = field
			}
		}
	}
	return table
}

// At is the address of a field.
func (table Table) At(field string) Mem { return table.literal(field, table.fields[field]) }

// Each is the addresses of the elements of an array field.
func (table Table) Each(field string) []Mem {
	array, ok := table.fields[field].(*ast.CompositeLit)
	if !ok {
		log.Panicf("the table has no array %s", field)
	}
	var elements []Mem
	for _, element := range array.Elts {
		elements = append(elements, table.literal(field, element))
	}
	return elements
}

func (table Table) literal(field string, expression ast.Expr) Mem {
	known := table.info.Types[expression]
	if known.Value == nil {
		log.Panicf("the table has no constant %s", field)
	}
	if known.Type.Underlying().(*types.Basic).Info()&types.IsUnsigned != 0 {
		bits, _ := constant.Uint64Val(known.Value)
		return table.t.Bits(bits)
	}
	return table.t.exactNumber(known.Value)
}
