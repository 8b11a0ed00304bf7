package layout

import "testing"

func TestOverlapsAgainstMarkedElements(t *testing.T) {
	type matrix struct {
		footprint Footprint
		elements  uint64 // a bit for each
		shape     [4]int
	}
	var all []matrix
	parent := make([]float32, 64)
	for start := range 12 {
		for rows := range 4 {
			for cols := range 4 {
				for stride := max(cols, 1); stride <= 5; stride++ {
					m := matrix{footprint: Of(rows, cols, stride, parent[start:]), shape: [4]int{start, rows, cols, stride}}
					for i := range rows {
						m.elements |= (1<<cols - 1) << (start + i*stride)
					}
					all = append(all, m)
				}
			}
		}
	}
	for _, a := range all {
		for _, b := range all {
			if got := a.footprint.Overlaps(b.footprint); got != (a.elements&b.elements != 0) {
				t.Fatalf("with start, rows, columns and stride %v and %v, Overlaps is %t", a.shape, b.shape, got)
			}
		}
	}
}
