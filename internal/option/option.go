// Package option lets the library's packages read a kernels.Option, whose
// fields users do not see.
package option

import "github.com/basin/basin/asm"

type fields = struct {
	threads  int
	path     asm.Path
	capsPath bool
}

// An Option is one setting of a call. The zero Option changes nothing.
type Option fields

// Threads limits the goroutines, unless n ≤ 0.
func Threads(n int) Option { return Option{threads: n} }

// MaxPath caps the path.
func MaxPath(p asm.Path) Option { return Option{path: asm.Capped(p), capsPath: true} }

// Resolve applies options in order. It gives 0 threads for the default.
func Resolve[O ~fields](opts []O) (path asm.Path, threads int) {
	path = asm.Best()
	for i := range opts {
		o := Option(opts[i])
		if o.threads > 0 {
			threads = o.threads
		}
		if o.capsPath {
			path = o.path
		}
	}
	return path, threads
}
