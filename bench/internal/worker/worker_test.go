package worker

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

const script = `while read verb form calls; do case $verb/$form in
	version/) echo "a notice"; echo "ok 1.2";;
	setup/layer) echo "ok plain packed ";;
	setup/*) echo "error no such case";;
	time/0) echo "ok ${calls}000";;
	*) echo "out of memory" >&2; exit 3;;
esac; done`

func TestProtocol(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	w, err := Start(exec.Command("sh", "-c", script))
	if err != nil {
		t.Fatal(err)
	}
	defer w.Stop()
	if w.Version != "1.2" {
		t.Errorf("the version is %q", w.Version)
	}
	if _, err := w.Setup("unknown"); err == nil || err.Error() != "no such case" || w.Stopped() {
		t.Errorf("a refused case gave %v", err)
	}
	if forms, err := w.Setup("layer"); err != nil || !slices.Equal(forms, []string{"plain", "packed"}) {
		t.Errorf("Setup gave %q, %v", forms, err)
	}
	if elapsed, err := w.Time(0, 7); err != nil || elapsed != 7*time.Microsecond {
		t.Errorf("Time gave %v, %v", elapsed, err)
	}
	for range 2 {
		if _, err := w.Check(1); err == nil || !strings.Contains(err.Error(), "out of memory") || !w.Stopped() {
			t.Errorf("a crash gave %v", err)
		}
	}
}
