package simd

import (
	"go/token"
	"go/types"
	"log"
	"regexp"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// signature is that of the function being emitted.
var signature *gotypes.Signature

var pointerType = regexp.MustCompile(`\*[\w.]+(\[\w+\])?`)

// declare starts a function of a package. avo resolves named types only by importing
// their package, so it is shown pointers to structs without their fields.
func declare(packageName, name, goType string) (err error) {
	p := sources[packageName].Types
	p.Scope().Insert(types.NewPkgName(token.NoPos, p, "asm", sources["asm"].Types))
	signature, err = gotypes.ParseSignatureInPackage(p, goType)
	Function(name)
	SignatureExpr(pointerType.ReplaceAllStringFunc(goType, func(pointer string) string {
		if types.Universe.Lookup(pointer[1:]) != nil {
			return pointer
		}
		return "*struct{}"
	}))
	clear(labelUses)
	return err
}

// Arg is the address of a parameter.
func Arg(name string) Mem { return Address(Param(name)) }

// LoadArg copies a parameter that is a pointer or an int to a new general register.
func LoadArg(name string) reg.GPVirtual { return Word(Arg(name)) }

// A Struct is a Go struct in memory.
type Struct struct{ gotypes.Component }

// StructArg loads a parameter that points to a struct.
func StructArg(name string) Struct { return StructLike(name, LoadArg(name)) }

// StructLike is a struct of the type that a parameter points to, at another address.
func StructLike(name string, at reg.Register) Struct {
	return Struct{signature.Params().Lookup(name).Dereference(at)}
}

// At is the address of a field.
func (s Struct) At(field string) Mem { return Address(s.Field(field)) }

// Inner is a field that is a struct.
func (s Struct) Inner(field string) Struct { return Struct{s.Field(field)} }

// Each is the addresses of the elements of an array field.
func (s Struct) Each(field string) []Mem {
	elements := []Mem{Address(s.Field(field).Index(0))}
	for {
		element, err := s.Field(field).Index(len(elements)).Resolve()
		if err != nil {
			return elements
		}
		elements = append(elements, element.Addr)
	}
}

// Address is the address of a parameter, or of a part of one.
func Address(c gotypes.Component) Mem {
	resolved, err := c.Resolve()
	if err != nil {
		log.Panic(err)
	}
	return resolved.Addr
}
