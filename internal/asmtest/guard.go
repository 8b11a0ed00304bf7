package asmtest

import (
	"os"
	"slices"
	"testing"
	"unsafe"

	"github.com/basin/basin/asm"
)

// An Edge is the end of a slice that touches an unreadable page.
type Edge int

// The two edges.
const (
	Front Edge = iota
	Back
)

// Edges lists both, for ranging over.
var Edges = [...]Edge{Front, Back}

// noGuardsVariable turns the guards off, for qemu 7: unlike any CPU, it faults on
// the lanes that a mask leaves out.
const noGuardsVariable = "BASIN_TEST_NO_GUARDS"

// Guarded copies values to memory where touching anything beyond the edge
// crashes the test. The copy lasts until the test ends.
func Guarded[T asm.Float](t testing.TB, edge Edge, values []T) []T {
	t.Helper()
	if len(values) == 0 {
		return nil
	}
	if os.Getenv(noGuardsVariable) != "" {
		return slices.Clone(values)
	}
	size := len(values) * asm.SizeOf[T]()
	pages := guardedPages(t, size)
	if edge == Back {
		pages = pages[len(pages)-size:]
	}
	guarded := unsafe.Slice((*T)(unsafe.Pointer(&pages[0])), len(values))
	copy(guarded, values)
	return guarded
}
