//go:build linux || darwin

package asmtest

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

// guardedPages returns at least size bytes between two unreadable pages.
func guardedPages(t testing.TB, size int) []byte {
	t.Helper()
	page := os.Getpagesize()
	size = (size + page - 1) / page * page
	all, err := syscall.Mmap(-1, 0, size+2*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := syscall.Munmap(all); err != nil {
			t.Error(err)
		}
	})
	front, back := all[:page], all[page+size:]
	if err := errors.Join(syscall.Mprotect(front, syscall.PROT_NONE), syscall.Mprotect(back, syscall.PROT_NONE)); err != nil {
		t.Fatal(err)
	}
	return all[page : page+size]
}
