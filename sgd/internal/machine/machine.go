// Package machine holds what a call may run on.
package machine

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
)

// A Machine is a call's options, resolved.
type Machine struct {
	Path    asm.Path
	Threads int // 0 stands for GOMAXPROCS
}

// Of resolves the options.
func Of(opts []kernels.Option) Machine {
	path, threads := option.Resolve(opts)
	return Machine{path, threads}
}

// Options is the inverse of [Of].
func (m Machine) Options() []kernels.Option {
	return []kernels.Option{kernels.Option(option.MaxPath(m.Path)), kernels.Threads(m.Threads)}
}
