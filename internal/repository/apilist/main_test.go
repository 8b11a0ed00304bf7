package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"
)

func TestEachExportedNameHasALine(t *testing.T) {
	const source = `package p
type Box[T float32 | float64] struct{ Size T; hidden int }
func (b *Box[T]) Fill(x T, more ...int) (n int, err error)
func (b Box[T]) quiet()
type Kind uint8
const First, second Kind = 3, 4
var Failed error
type Rule interface{ Step(t int); seal() }
func New[T ~int](size T) Kind { return 0 }`
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	p, err := (&types.Config{IgnoreFuncBodies: true}).Check("p", positions, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"p.Box type[T float32 | float64] struct",
		"p.Box.Size field T",
		"p.Box.Fill pointer method(T, ...int) (int, error)",
		"p.Failed var error",
		"p.First const Kind = 3",
		"p.Kind type uint8",
		"p.New func[T ~int](T) Kind",
		"p.Rule type interface{Step(int); unexported methods}",
	}
	if got := list(p); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
