package main

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
)

// asmTypes holds the hand-written declarations of package asm, so that argument
// structs and tables of constants are defined once, beside the portable code.
var asmTypes *types.Package

func loadAsmTypes() error {
	paths, err := filepath.Glob(filepath.Join(asmDir, "*.go"))
	if err != nil {
		return err
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if strings.Contains(filepath.Base(path), "_") {
			continue // generated, a test, or for one platform
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	// Errors are expected: imports and the generated functions are missing.
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	asmTypes, _ = config.Check("asm", positions, files, nil)
	return nil
}

// current is the signature of the function being emitted.
var current *gotypes.Signature

var structPointer = regexp.MustCompile(`\*\w+\[\w+\]|\*[A-Z]\w*|\*[a-z]+[A-Z]\w*`)

// declare starts a function. avo resolves named types only by importing their
// package, so it is shown pointers to structs without their fields.
func declare(name, signature string) (err error) {
	current, err = gotypes.ParseSignatureInPackage(asmTypes, signature)
	Function(name)
	SignatureExpr(structPointer.ReplaceAllString(signature, "*struct{}"))
	clear(labelUses)
	return err
}

// A record is a Go struct in memory.
type record struct{ gotypes.Component }

// argumentRecord loads a parameter that points to a struct.
func argumentRecord(name string) record {
	return record{current.Params().Lookup(name).Dereference(Load(Param(name), GP64()))}
}

// table is the package variable NAME32 or NAME64 of asm, a struct of constants.
func (t target) table(name string) record {
	name += t.element.name[1:]
	variable := asmTypes.Scope().Lookup(name)
	if variable == nil {
		log.Fatalf("package asm has no variable %s", name)
	}
	return record{gotypes.NewComponent(variable.Type(), NewDataAddr(Symbol{Name: "·" + name}, 0))}
}

// integer is the value of a constant of package asm.
func integer(name string) int {
	c, ok := asmTypes.Scope().Lookup(name).(*types.Const)
	if !ok {
		log.Fatalf("package asm has no constant %s", name)
	}
	value, _ := constant.Int64Val(c.Val())
	return int(value)
}

// at is the address of a field.
func (r record) at(field string) Mem { return address(r.Field(field)) }

// each is the addresses of the elements of an array field.
func (r record) each(field string) []Mem {
	var elements []Mem
	for i := 0; ; i++ {
		element, err := r.Field(field).Index(i).Resolve()
		if err != nil && i > 0 {
			return elements
		}
		if err != nil {
			log.Fatal(err)
		}
		elements = append(elements, keepSymbol(element.Addr))
	}
}

// address is the address of a parameter, or of a part of one.
func address(c gotypes.Component) Mem {
	resolved, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return keepSymbol(resolved.Addr)
}

// keepSymbol undoes avo's renaming of a package variable after its field, which
// suits parameters only.
func keepSymbol(m Mem) Mem {
	if strings.HasPrefix(m.Symbol.Name, "·") {
		m.Symbol.Name, _, _ = strings.Cut(m.Symbol.Name, "_")
	}
	return m
}
