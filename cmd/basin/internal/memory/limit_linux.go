package memory

import (
	"fmt"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
)

// heapLimit is how far a heap that now spans so many bytes can grow: within the machine's memory
// and swap, the limits of the process, and those of its container or Slurm job.
func heapLimit(spanned uint64) uint64 {
	limit := min(math.MaxInt, cgroupLimit("/sys/fs/cgroup", textOf("/proc/self/cgroup")))
	var machine syscall.Sysinfo_t
	if syscall.Sysinfo(&machine) == nil {
		limit = min(limit, (uint64(machine.Totalram)+uint64(machine.Totalswap))*uint64(machine.Unit))
	}
	// These limits count all that is mapped. The runtime maps much besides the heap, and
	// never unmaps, so a share goes to new threads and to gaps between the heap's arrays.
	const forThreads, lostToGaps = 128 << 20, 4
	var all, data, other uint64
	_, _ = fmt.Sscan(textOf("/proc/self/statm"), &all, &other, &other, &other, &other, &data) // or else they stay 0
	for resource, pages := range map[int]uint64{syscall.RLIMIT_AS: all, syscall.RLIMIT_DATA: data} {
		var allowed syscall.Rlimit
		if syscall.Getrlimit(resource, &allowed) == nil {
			mapped := pages*uint64(os.Getpagesize()) + forThreads
			room := allowed.Cur - min(allowed.Cur, mapped)
			limit = min(limit, spanned+room-room/lostToGaps)
		}
	}
	return limit
}

// cgroupLimit is the least limit on memory of the groups that /proc/self/cgroup lists, and of their parents.
func cgroupLimit(root, groups string) uint64 {
	limit := uint64(math.MaxUint64)
	for line := range strings.Lines(groups) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		name := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller] // versions 2 and 1
		for group = path.Join("/", group); name != ""; group = path.Dir(group) {
			if bytes, err := strconv.ParseUint(textOf(path.Join(root, controller, group, name)), 10, 64); err == nil {
				limit = min(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}

func textOf(file string) string {
	text, _ := os.ReadFile(file) // an absent file sets no limit
	return strings.TrimSpace(string(text))
}
