package output

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Progress is a progress bar. It draws only on a terminal, and is safe for concurrent use.
type Progress struct{ bar *progressbar.ProgressBar }

// NewProgress starts a bar on w for total units of work.
func NewProgress(w io.Writer, label string, total int64) Progress {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) || total <= 0 {
		return Progress{}
	}
	return Progress{progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(Printable(label)),
		progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
	)}
}

// Add records n more units as done.
func (p Progress) Add(n int64) {
	if p.bar != nil {
		_ = p.bar.Add64(n) // a terminal that fails is no reason to stop the work
	}
}

// Close erases the bar.
func (p Progress) Close() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
