// Command apilist prints a line for each name that some packages export: constants,
// variables, functions, types, fields and methods. Parameters' names are left out,
// since no program depends on them.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	packages := importer.ForCompiler(token.NewFileSet(), "gc", openExportData)
	var lines []string
	for _, path := range os.Args[1:] {
		p, err := packages.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		lines = append(lines, list(p)...)
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(lines, "\n"))
}

func openExportData(path string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Stderr = os.Stderr
	file, err := list.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}

// A lister collects the lines of one package.
type lister struct {
	p     *types.Package
	lines []string
}

func list(p *types.Package) []string {
	l := lister{p: p}
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := p.Scope().Lookup(name).(type) {
		case *types.Const:
			l.add(name, "const "+l.typeName(object.Type())+" = "+object.Val().ExactString())
		case *types.Var:
			l.add(name, "var "+l.typeName(object.Type()))
		case *types.Func:
			l.add(name, "func"+l.signature(object.Signature()))
		case *types.TypeName:
			l.addType(object)
		}
	}
	return l.lines
}

func (l *lister) add(name, what string) { l.lines = append(l.lines, l.p.Name()+"."+name+" "+what) }

func (l *lister) addType(object *types.TypeName) {
	name := object.Name()
	named, ok := object.Type().(*types.Named)
	if !ok {
		l.add(name, "type = "+l.typeName(types.Unalias(object.Type())))
		return
	}
	head := "type" + l.typeParameters(named.TypeParams()) + " "
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		l.add(name, head+"struct")
		for field := range underlying.Fields() {
			if field.Exported() {
				l.add(name+"."+field.Name(), map[bool]string{false: "field ", true: "embedded "}[field.Embedded()]+l.typeName(field.Type()))
			}
		}
	case *types.Interface:
		l.add(name, head+l.interfaceName(underlying))
	default:
		l.add(name, head+l.typeName(underlying))
	}
	for method := range named.Methods() {
		if _, onPointer := method.Signature().Recv().Type().(*types.Pointer); method.Exported() {
			l.add(name+"."+method.Name(), map[bool]string{false: "method", true: "pointer method"}[onPointer]+l.signature(method.Signature()))
		}
	}
}

func (l *lister) typeName(t types.Type) string {
	return types.TypeString(t, func(other *types.Package) string {
		if other == l.p {
			return ""
		}
		return other.Name()
	})
}

// interfaceName shows only that there are unexported methods, which may change.
func (l *lister) interfaceName(t *types.Interface) string {
	if t.NumMethods() == 0 {
		return l.typeName(t)
	}
	var methods []string
	for method := range t.Methods() {
		if method.Exported() {
			methods = append(methods, method.Name()+l.signature(method.Signature()))
		}
	}
	if len(methods) < t.NumMethods() {
		methods = append(methods, "unexported methods")
	}
	return "interface{" + strings.Join(methods, "; ") + "}"
}

func (l *lister) typeParameters(list *types.TypeParamList) string {
	var each []string
	for parameter := range list.TypeParams() {
		each = append(each, parameter.String()+" "+l.typeName(parameter.Constraint()))
	}
	if each == nil {
		return ""
	}
	return "[" + strings.Join(each, ", ") + "]"
}

func (l *lister) signature(s *types.Signature) string {
	parameters, results := l.typesOf(s.Params()), l.typesOf(s.Results())
	if last := len(parameters) - 1; s.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	returned := strings.Join(results, ", ")
	if len(results) > 1 {
		returned = "(" + returned + ")"
	}
	return strings.TrimSpace(l.typeParameters(s.TypeParams()) + "(" + strings.Join(parameters, ", ") + ") " + returned)
}

func (l *lister) typesOf(tuple *types.Tuple) (names []string) {
	for v := range tuple.Variables() {
		names = append(names, l.typeName(v.Type()))
	}
	return names
}
