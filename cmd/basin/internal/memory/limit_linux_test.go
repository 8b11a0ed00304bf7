package memory

import (
	"math"
	"os"
	"testing"
	"testing/fstest"
)

func TestTheLeastLimitOfAnyGroupCounts(t *testing.T) {
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{
		"job/memory.max":                     {Data: []byte("4000\n")},
		"job/step/memory.max":                {Data: []byte("max\n")},
		"memory/memory.limit_in_bytes":       {Data: []byte("3000\n")},
		"memory/slurm/memory.limit_in_bytes": {Data: []byte("2000\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for groups, want := range map[string]uint64{
		"0::/job/step": 4000, "5:cpu:/job\n4:memory:/slurm": 2000, "4:memory:/docker/a": 3000, "0::/": math.MaxUint64,
	} {
		if got := cgroupLimit(root, groups); got != want {
			t.Errorf("%q gives %d, want %d", groups, got, want)
		}
	}
}
