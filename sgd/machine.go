package sgd

import (
	"github.com/basin/basin/asm"
	"github.com/basin/basin/internal/option"
	"github.com/basin/basin/kernels"
)

// A machine is what a call may run on.
type machine struct {
	path    asm.Path
	threads int // 0 stands for GOMAXPROCS
}

func resolve(opts []kernels.Option) machine {
	path, threads := option.Resolve(opts)
	return machine{path, threads}
}

func (m machine) options() []kernels.Option {
	return []kernels.Option{kernels.Option(option.MaxPath(m.path)), kernels.Threads(m.threads)}
}
