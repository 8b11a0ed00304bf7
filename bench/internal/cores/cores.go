// Package cores confines this process, and those that it starts, to some of the machine's cores.
package cores

import (
	"fmt"
	"runtime"
)

// Use lets Go run n goroutines at once. With n = 1 it also pins the process to
// one core where the system allows that, always the same one, so that rivals
// share its caches and its neighbours.
func Use(n int) error {
	if n > runtime.NumCPU() {
		return fmt.Errorf("%d cores are needed and there are %d", n, runtime.NumCPU())
	}
	runtime.GOMAXPROCS(n)
	return pin(n == 1)
}
